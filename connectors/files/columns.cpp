#include "connectors/files/columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/rejection.h"

namespace freshet {
namespace {

using Indexes = std::vector<std::size_t>;

// An exact match hides those that differ in case or spacing.
Indexes columns_named(const std::vector<std::string>& names, const std::string& wanted) {
  Indexes exact, loose;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (names[at] == wanted) exact.push_back(at);
    if (!names[at].empty() && plain_name(names[at]) == plain_name(wanted)) loose.push_back(at);
  }
  return exact.empty() ? loose : exact;
}

Indexes columns_meaning(const std::vector<std::string>& names, Field field, Content content, const Indexes& taken) {
  Indexes best;
  int best_rank = UINT8_MAX;
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::optional<NameMeaning> meaning = common_meaning(names[at], content);
    if (!meaning || meaning->field != field || meaning->rank > best_rank || std::ranges::count(taken, at) > 0) continue;
    if (meaning->rank < best_rank) best.clear();
    best_rank = meaning->rank;
    best.push_back(at);
  }
  return best;
}

std::string list_of_columns(const std::vector<std::string>& names) {
  return excerpt(fmt::format("{}", fmt::join(names, ", ")), 300);
}

}  // namespace

Columns::Columns(std::vector<std::string> column_names, const InputSettings& settings, Content content)
    : names(std::move(column_names)) {
  std::array<std::string, kFieldCount> problems;
  const auto take = [&](Field field, const Indexes& found) {
    // An extra that is found only by its name, and twice, counts as absent.
    if (found.size() > 1 && field > kDateField && settings.sources[field].empty()) return;
    if (!found.empty()) of_field[field].push_back(found[0]);
    // A log's title and tags matter too little to refuse it for.
    if (found.size() < 2 || (content == Content::kEvents && field > kTimeField && field != kDateField)) return;
    if (field == kDateField && has(kTimeField)) return;
    problems[field] =
        fmt::format("the columns '{0}' and '{1}' could both be the {2}; name the right one in {3}",
                    excerpt(names[found[0]]), excerpt(names[found[1]]), kFieldNames[field], setting_of(content, field));
  };

  Indexes taken;
  for (std::uint8_t index = 0; index < kFieldCount; ++index) {
    const Field field{index};
    const std::vector<std::string>& sources = settings.sources[field];
    if (sources.empty() || sources[0] == InputSettings::kNoSource || !has_field(content, field)) continue;
    for (const std::string& source : sources) take(field, columns_named(names, source));
    // Settings made for a topic still read a plain export of it.
    if (!has(field)) take(field, columns_named(names, std::string(kFieldNames[field])));
    taken.insert(taken.end(), of_field[field].begin(), of_field[field].end());
    if (has(field) || (field > kDateField && !settings.preset.empty())) continue;
    problems[field] =
        fmt::format("{} is '{}', but the columns are {}; name one of them{}", setting_of(content, field),
                    fmt::join(sources, ","), list_of_columns(names), field > kItemField ? ", or none" : "");
  }
  for (std::uint8_t index = 0; index < kFieldCount; ++index) {
    const Field field{index};
    if (!settings.sources[field].empty() || (field == kDateField && !settings.sources[kTimeField].empty())) continue;
    take(field, columns_meaning(names, field, content, taken));
  }

  const bool only_items = content == Content::kCatalogue || (has(kTypeField) && has(kAvailableField));
  names_the_ids = has(kItemField) && (has(kUserField) || has(kAliasField) || only_items);
  for (const Field field : {kUserField, kItemField}) {
    if (has(field) || !problems[field].empty() || (field == kUserField && (only_items || has(kAliasField)))) continue;
    problems[field] =
        content == Content::kCatalogue
            ? fmt::format("none of the columns {} is the item; set items.id to the one that is", list_of_columns(names))
            : fmt::format(
                  "none of the columns {0} is known as the {1}; set input.{1} to the one that is, or, if the "
                  "file has no header, name them all, as in input.columns=user,item,rating,time",
                  list_of_columns(names), kFieldNames[field]);
  }
  for (const FilterCondition& condition :
       content != Content::kPairs ? settings.filter : std::vector<FilterCondition>()) {
    if (const Indexes found = columns_named(names, condition.path); !found.empty()) {
      filter.emplace_back(found[0], condition);
    } else {
      problem = fmt::format("{}.filter tests '{}', but the columns are {}; name one of them, or leave it empty",
                            content == Content::kCatalogue ? "items" : "input", condition.path, list_of_columns(names));
    }
  }
  for (const FilterCondition& condition : settings.deleted) {
    if (const Indexes found = columns_named(names, condition.path); !found.empty())
      deleted.emplace_back(found[0], condition);
  }
  const auto first = std::ranges::find_if(problems, [](const std::string& each) { return !each.empty(); });
  if (first != problems.end()) problem = *first;
}

}  // namespace freshet
