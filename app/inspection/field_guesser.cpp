#include "app/inspection/field_guesser.h"

#include <algorithm>

#include "connectors/formats/event_builder.h"

namespace freshet {
namespace {

// Lower is likelier; nothing if the path's name does not speak of the field.
std::optional<int> rank_of_path(const std::string& path, Field field, Survey::Naming naming) {
  if (path.empty() || naming == Survey::kPositions || path.find_first_not_of(".$") == std::string::npos)
    return std::nullopt;
  std::vector<std::string> steps = naming == Survey::kJsonPaths ? split_path(path) : std::vector{path};
  std::erase(steps, "[*]");
  if (steps.empty()) return std::nullopt;
  const std::string last = plain_name(steps.back());
  std::string owner = steps.size() > 1 ? plain_name(steps[steps.size() - 2]) : "";
  if (owner.ends_with('s')) owner.pop_back();
  // A deep `type` or `time` is that of something else.
  if (field > kItemField && steps.size() > 3) return std::nullopt;
  for (const std::string& name : {last, owner + last}) {
    const std::optional<NameMeaning> meaning = common_meaning(name, Content::kEvents);
    if (meaning && (meaning->field == field || (field == kTimeField && meaning->field == kDateField))) {
      return meaning->rank + (meaning->field == kDateField ? 5 : 0) + 10 * static_cast<int>(steps.size() - 1);
    }
  }
  const auto says = [&last](std::string_view word) { return last.find(word) != std::string::npos; };
  if (field == kUserField && (says("anonymous") || says("pseudoid") || says("distinctid"))) return 100;
  if (field == kUserField && (says("user") || says("cust") || says("visitor")) && last.ends_with("id")) return 101;
  if (field == kItemField && (says("item") || says("product") || says("sku")) && last.ends_with("id")) return 101;
  return std::nullopt;
}

template <class Test>
bool mostly(const std::vector<std::string_view>& values, double share, Test test) {
  return !values.empty() &&
         static_cast<double>(std::ranges::count_if(values, test)) >= share * static_cast<double>(values.size());
}

}  // namespace

Hundredths guess_weight(const std::string& type, const EventTypes& types) {
  constexpr std::pair<std::string_view, std::string_view> kStems[] = {{"remov", ""},
                                                                      {"delet", ""},
                                                                      {"cancel", ""},
                                                                      {"refund", ""},
                                                                      {"return", ""},
                                                                      {"un", ""},
                                                                      {"dis", ""},
                                                                      {"not", ""},
                                                                      {"fail", ""},
                                                                      {"list", ""},
                                                                      {"impression", ""},
                                                                      {"view", "view"},
                                                                      {"detail", "view"},
                                                                      {"pv", "view"},
                                                                      {"click", "click"},
                                                                      {"play", "play"},
                                                                      {"watch", "play"},
                                                                      {"wish", "bookmark"},
                                                                      {"fav", "like"},
                                                                      {"like", "like"},
                                                                      {"shar", "share"},
                                                                      {"comment", "comment"},
                                                                      {"cart", "cart"},
                                                                      {"added", "cart"},
                                                                      {"purchas", "purchase"},
                                                                      {"order", "purchase"},
                                                                      {"bought", "purchase"}};
  for (const auto& [stem, meaning] : kStems) {
    const bool found = type.starts_with(stem) || type.find(std::string(1, '_').append(stem)) != std::string::npos;
    if (found) return meaning.empty() ? 0 : types.weight(meaning);
  }
  return 0;
}

std::vector<std::string_view> FieldGuesser::values_at(const std::string& path) const {
  std::vector<std::string_view> values;
  for (const auto& row : survey_.rows) {
    if (const auto found = row.find(path); found != row.end()) values.emplace_back(found->second);
  }
  return values;
}

bool FieldGuesser::values_fit(Field field, const std::string& path) const {
  const std::vector<std::string_view> values = values_at(path);
  if (field == kTypeField) {
    return mostly(values, 0.2,
                  [this](std::string_view value) {
                    return types_.canonical(value) || guess_weight(EventTypes::spelling(value), types_) > 0;
                  }) &&
           std::set(values.begin(), values.end()).size() <= 50;
  }
  if (field == kTimeField) {
    return mostly(values, 0.9, [](std::string_view value) {
      const Time time =
          std::max(parse_time(value, DateStyle::kDayFirst), parse_time(value, DateStyle::kMonthFirst)).value_or(0);
      return time > 7305 * kDay && time < 29'220 * kDay;  // 1990 to 2050.
    });
  }
  // Under another name, small numbers are as likely a quantity or a price.
  const std::size_t distinct = std::set(values.begin(), values.end()).size();
  return field == kRatingField && survey_.naming == Survey::kPositions && std::stoul(path) > 2 && distinct <= 21 &&
         mostly(values, 0.99,
                [](std::string_view value) { return std::abs(parse_rating(value).value_or(9999)) <= 1000; });
}

std::vector<std::string> FieldGuesser::named_paths(Field field) const {
  std::multimap<int, std::string> ranked;
  for (const std::string& path : survey_.paths) {
    if (const auto rank = rank_of_path(path, field, survey_.naming); rank && !taken_.contains(path))
      ranked.emplace(*rank, path);
  }
  std::vector<std::string> paths;
  for (const auto& each : ranked) paths.push_back(each.second);
  return paths;
}

FieldGuess FieldGuesser::guess(Field field) {
  std::vector<std::string> candidates = named_paths(field);
  FieldGuess guess{{}, !candidates.empty()};
  const auto fits = [&](const std::string& path) { return !taken_.contains(path) && values_fit(field, path); };
  if (field == kTypeField) std::stable_partition(candidates.begin(), candidates.end(), fits);
  if (const auto found = std::ranges::find_if(survey_.paths, fits); candidates.empty() && found != survey_.paths.end())
    candidates.push_back(*found);
  if (field == kUserField && candidates.empty() && std::ranges::count(survey_.paths, "$key") > 0)
    candidates.emplace_back("$key");

  // A later path is worth naming only if it fills rows that the earlier ones leave empty.
  std::vector<bool> filled(survey_.rows.size());
  for (const std::string& path : candidates) {
    bool fills_more = false;
    for (std::size_t at = 0; at < filled.size(); ++at) {
      if (filled[at] || !survey_.rows[at].contains(path)) continue;
      filled[at] = fills_more = true;
    }
    if (fills_more && guess.paths.size() < (field == kTypeField || field == kTimeField ? 1 : 4))
      guess.paths.push_back(path);
  }
  taken_.insert(guess.paths.begin(), guess.paths.end());
  return guess;
}

FieldGuess FieldGuesser::guess_by_order() {
  for (const std::string& path : survey_.paths) {
    const std::vector<std::string_view> values = values_at(path);
    // Users and items come up more than once; the id of an event does not.
    const bool repeats = values.size() < 100 || std::set(values.begin(), values.end()).size() < values.size();
    if (!path.empty() && !values.empty() && 10 * values.size() >= 9 * survey_.rows.size() && repeats &&
        taken_.insert(path).second)
      return {{path}};
  }
  return {};
}

bool FieldGuesser::looks_like_catalogue() const {
  if (survey_.naming == Survey::kJsonPaths || survey_.paths.size() < 2) return false;
  const std::vector<std::string_view> ids = values_at(survey_.paths[0]);
  return std::set(ids.begin(), ids.end()).size() == ids.size() && named_paths(kUserField).empty() &&
         mostly(values_at(survey_.paths[1]), 0.5,
                [](std::string_view value) { return value.find(' ') != std::string_view::npos; });
}

}  // namespace freshet
