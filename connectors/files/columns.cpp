#include "connectors/files/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connectors/formats/context.h"
#include "connectors/formats/rejection.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

using Indexes = std::vector<std::size_t>;

// An exact match hides those that differ in case or spacing.
Indexes columns_named(const std::vector<std::string>& names, const std::string& wanted) {
  Indexes exact, loose;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (names[at] == wanted) exact.push_back(at);
    if (!names[at].empty() && wanted.find("[*]") == std::string::npos && plain_name(names[at]) == plain_name(wanted))
      loose.push_back(at);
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

// The column that a setting names, and the rest of the path, if that goes on into the column's cells.
struct CellPath {
  Indexes columns;
  std::string rest;
};

CellPath find_cell_path(const std::vector<std::string>& names, const std::string& path) {
  for (std::size_t end = path.size(); end != std::string::npos && end > 0; end = path.find_last_of(".[", end - 1)) {
    if (end == path.size() && path.ends_with(']') && std::ranges::count(names, path) == 0) continue;
    const std::string head = path.substr(0, end);
    if (end < path.size() && head.find('[') != std::string::npos) continue;
    if (Indexes found = columns_named(names, head); !found.empty()) return {std::move(found), path.substr(end)};
  }
  return {};
}

class ColumnMatcher {
 public:
  ColumnMatcher(Columns& columns, const InputSettings& settings, Content content)
      : columns_(columns), names_(columns.names), settings_(settings), content_(content), as_json_(settings) {
    as_json_.sources = {};
    as_json_.filter.clear();
    as_json_.records.clear();
  }

  void match() {
    for (std::uint8_t field = 0; field < kFieldCount; ++field) match_setting(Field{field});
    for (std::uint8_t index = 0; index < kFieldCount; ++index) {
      const Field field{index};
      if (is_open(field) && (field != kDateField || is_open(kTimeField)))
        take(field, columns_meaning(names_, field, content_, taken_));
    }
    columns_.context_names.resize(columns_.of_field[kContextField].size());
    require_ids();
    if (content_ != Content::kPairs) match_conditions();
    match_fill_down();
    const auto first = std::ranges::find_if(problems_, [](const std::string& each) { return !each.empty(); });
    if (first != problems_.end()) columns_.problem = *first;
    if (goes_into_cells_) columns_.as_json = std::move(as_json_);
  }

 private:
  std::string list_of_columns() const { return excerpt(fmt::format("{}", fmt::join(names_, ", ")), 300); }
  bool is_open(Field field) const { return settings_.sources[field].empty() || reopened_[field]; }

  std::string json_path(const CellPath& found) {
    goes_into_cells_ = goes_into_cells_ || !found.rest.empty();
    std::string path;
    for (const char letter : names_[found.columns[0]]) path.append(letter == '.' ? "\\" : "").push_back(letter);
    return path + found.rest;
  }

  // Several columns have common names of one optional field. That is no reason to refuse the file, whose rows may not
  // need the field. If it decides money, a row in which they differ is rejected. Any other field counts as absent.
  void take_rivals(Field field, const Indexes& found) {
    constexpr std::array kFieldsOfMoney = {kOrderField, kLineField,  kQuantityField,
                                           kValueField, kPriceField, kCurrencyField};
    if (std::ranges::count(kFieldsOfMoney, field) == 0) return;
    columns_.of_field[field] = found;
    columns_.has_rivals[field] = true;
  }

  void take(Field field, const Indexes& found) {
    if (found.empty()) return;
    if (found.size() > 1 && field > kDateField && is_open(field)) return take_rivals(field, found);
    columns_.of_field[field].push_back(found[0]);
    // A log's title and tags matter too little to refuse it for.
    const bool is_detail = field >= kTitleField && field <= kAvailableField;
    if (found.size() < 2 || (content_ == Content::kEvents && is_detail) ||
        (field == kDateField && columns_.has(kTimeField)))
      return;
    problems_[field] = fmt::format("the columns '{}' and '{}' could both be the {}; name the right one in {}",
                                   excerpt(names_[found[0]]), excerpt(names_[found[1]]), kFieldNames[field],
                                   setting_of(content_, field));
  }

  void match_setting(Field field) {
    const std::vector<std::string>& sources = settings_.sources[field];
    if (sources.empty() || !has_field(content_, field)) return;
    if (sources[0] == InputSettings::kNoSource) {
      as_json_.sources[field] = sources;
      return;
    }
    if (field == kContextField) return match_context(sources);
    const auto try_path = [&](const std::string& path) {
      const CellPath found = find_cell_path(names_, path);
      take(field, found.columns);
      if (!found.columns.empty()) as_json_.sources[field].push_back(json_path(found));
    };
    for (const std::string& source : sources) try_path(source);
    // Settings made for a topic still read a plain export of it.
    if (!columns_.has(field) && settings_.preset.empty()) {
      try_path(std::string(kFieldNames[field]));
      if (columns_.has(field)) columns_.stand_ins.push_back(field);
    }
    taken_.insert(taken_.end(), columns_.of_field[field].begin(), columns_.of_field[field].end());
    if (field == kLengthField && parse_decimal(sources.back())) {
      as_json_.sources[field].push_back(sources.back());
      return;
    }
    if (columns_.has(field)) return;
    // A preset names every place where its vendor may put a field, and no file has them all.
    reopened_[field] = !settings_.preset.empty();
    if (reopened_[field] || field == kAliasField || field == kScenarioField) return;
    // Impressions and clicks often come in files of their own, each without the other's columns.
    if (field == kPositionField || field == kItemsField) return;
    if ((field == kEngagementField || field == kLengthField) && columns_.has(kScenarioField)) return;
    problems_[field] =
        fmt::format("{} is '{}', but the columns are {}; name one of them{}", setting_of(content_, field),
                    fmt::join(sources, ","), list_of_columns(), field > kItemField ? ", or none" : "");
  }

  void match_context(const std::vector<std::string>& sources) {
    std::vector<ContextSource> missing;
    for (const std::string& text : sources) {
      const ContextSource source(text);
      const CellPath found = find_cell_path(names_, source.path);
      if (found.columns.empty()) {
        missing.push_back(source);
        continue;
      }
      columns_.of_field[kContextField].push_back(found.columns[0]);
      columns_.context_names.push_back(source.name);
      const std::string path = json_path(found);
      as_json_.sources[kContextField].push_back(source.path == text ? path : source.name + '=' + path);
    }
    for (const ContextSource& source : missing) {
      if (!settings_.preset.empty() || std::ranges::count(columns_.context_names, source.name) > 0) continue;
      problems_[kContextField] = fmt::format(
          "input.context has '{}', but the columns are {}; name some of them, or none", source.path, list_of_columns());
    }
  }

  // Logins, erasures and cancellations name no item. But a column of unknown meaning may well be the item's.
  bool may_lack_item() const {
    if (content_ != Content::kEvents) return false;
    if (std::ranges::count(settings_.sources[kItemField], InputSettings::kNoSource) > 0) return true;
    std::set<std::size_t> read;
    for (const Indexes& each : columns_.of_field) read.insert(each.begin(), each.end());
    // A column `event` may hold the ids of concerts.
    return columns_.has(kTypeField) && plain_name(names_[columns_.of_field[kTypeField][0]]).ends_with("type") &&
           read.size() == names_.size();
  }

  void require_ids() {
    const bool needs_no_user =
        content_ == Content::kCatalogue || columns_.has(kAliasField) ||
        (columns_.has(kTypeField) && (columns_.has(kAvailableField) || columns_.has(kAttributesField)));
    const std::array is_settled = {columns_.has(kUserField) || needs_no_user,
                                   columns_.has(kItemField) || may_lack_item()};
    columns_.names_the_ids = is_settled[kUserField] && is_settled[kItemField];
    for (const Field field : {kUserField, kItemField}) {
      if (is_settled[field] || !problems_[field].empty()) continue;
      problems_[field] =
          content_ == Content::kCatalogue
              ? fmt::format("none of the columns {} is the item; set items.id to the one that is", list_of_columns())
              : fmt::format(
                    "none of the columns {0} is known as the {1}; set input.{1} to the one that is, or, if the "
                    "file has no header, name them all, as in input.columns=user,item,rating,time{2}",
                    list_of_columns(), kFieldNames[field],
                    field == kItemField ? ". For a file of logins, erasures or cancellations, set input.item=none"
                                        : "");
    }
  }

  void match_conditions() {
    for (const FilterCondition& condition : settings_.filter) {
      if (const CellPath found = find_cell_path(names_, condition.path); !found.columns.empty()) {
        columns_.filter.emplace_back(found.columns[0], condition);
        as_json_.filter.emplace_back(condition).path = json_path(found);
      } else if (settings_.preset.empty() || !condition.negated() || condition.matches("")) {
        columns_.problem =
            fmt::format("{}.filter tests '{}', but the columns are {}; name one of them, or leave it empty",
                        content_ == Content::kCatalogue ? "items" : "input", condition.path, list_of_columns());
      }
    }
    for (const FilterCondition& condition : settings_.deleted) {
      if (const Indexes found = columns_named(names_, condition.path); !found.empty())
        columns_.deleted.emplace_back(found[0], condition);
    }
    for (FilterCondition& condition : as_json_.cancelled) {
      if (const std::size_t column = column_tested_by(condition); column != Columns::kNoColumn)
        columns_.cancelled.emplace_back(column, condition);
    }
    for (FilterCondition& condition : as_json_.erasure) {
      const std::size_t column = column_tested_by(condition);
      columns_.erasure.emplace_back(column, condition);
    }
    if (const Indexes found = columns_named(names_, "id"); settings_.is_change_stream() && !found.empty())
      columns_.row_id = found[0];
  }

  // Spells the condition's path as the file does.
  std::size_t column_tested_by(FilterCondition& condition) {
    const CellPath found = find_cell_path(names_, condition.path);
    if (found.columns.empty()) return Columns::kNoColumn;
    condition.path = json_path(found);
    return found.columns[0];
  }

  void match_fill_down() {
    for (const std::string& name : settings_.fill_down) {
      const Indexes found = columns_named(names_, name);
      if (!found.empty()) columns_.fill_down.push_back(found[0]);
      if (columns_.fill_down.empty()) return;
    }
  }

  Columns& columns_;
  const std::vector<std::string>& names_;
  const InputSettings& settings_;
  Content content_;
  InputSettings as_json_;
  bool goes_into_cells_ = false;
  Indexes taken_;
  std::array<bool, kFieldCount> reopened_{};
  std::array<std::string, kFieldCount> problems_;
};

}  // namespace

Columns::Columns(std::vector<std::string> column_names, const InputSettings& settings, Content content)
    : names(std::move(column_names)) {
  ColumnMatcher(*this, settings, content).match();
}

std::size_t Columns::key_column() const {
  if (has(kItemField)) return of_field[kItemField][0];
  return std::ranges::find_if_not(of_field, &Indexes::empty)->front();
}

}  // namespace freshet
