#include "connectors/formats/unread_fields.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/base/text.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

constexpr std::size_t kValuesToExpectARepeat = 20;

std::set<std::string> words_among(const std::vector<std::string>& values) {
  std::set<std::string> words;
  for (const std::string& value : values) words.insert(lowercase(value));
  return words;
}

bool repeats_at(const Survey& survey, const std::string& path) {
  return survey.distinct_at(path) < survey.at(path).texts.size();
}

// The numbers at the path, for each order. Where no field names that, an order lasts while they grow.
std::map<std::string, std::set<double>> numbers_by_order(const Survey& survey, const std::string& path) {
  const Survey::Values& values = survey.at(path);
  const auto order = std::ranges::find_if(survey.paths, [&](const std::string& each) {
    const std::optional<NameMeaning> meaning = common_meaning(last_name(each), Content::kEvents);
    return meaning && meaning->field == kOrderField && survey.at(each).rows == values.rows &&
           survey.at(each).texts.size() == values.texts.size();
  });
  std::map<std::string, std::set<double>> orders;
  double last = 0;
  for (std::size_t at = 0, run = 0; at < values.texts.size(); ++at) {
    const std::optional<double> number = parse_decimal(values.texts[at]);
    if (!number) return {};
    if (*number <= last) ++run;
    last = *number;
    orders[order != survey.paths.end() ? survey.at(*order).texts[at] : std::to_string(run)].insert(last);
  }
  return orders;
}

}  // namespace

std::string last_name(const std::string& path) { return plain_name(path.substr(path.rfind('.') + 1)); }

std::optional<FilterCondition> deletes_in(const Survey& survey) {
  if (survey.naming == Survey::kPositions) return std::nullopt;
  for (const std::string& path : survey.paths) {
    std::set<std::string> words = words_among(survey.at(path).texts);
    const std::string name = last_name(path);
    // A single letter could be a grade or a size.
    const bool is_short = (name == "op" || name.ends_with("operation")) && words.contains("d");
    const std::string deletion = is_short ? "d" : "delete";
    if (words.erase(deletion) == 0 || words.empty()) continue;
    for (const std::string& word :
         SettingTable::split_list(is_short ? "i,c,u,r" : "insert,create,update,upsert,replace,load,snapshot"))
      words.erase(word);
    if (words.empty()) return FilterCondition{path, FilterCondition::kEqual, {deletion}};
  }
  return std::nullopt;
}

std::optional<FilterCondition> valid_orders_in(const Survey& survey) {
  for (const std::string& path : survey.paths) {
    const std::string name = last_name(path);
    if (!name.ends_with("status") && !name.ends_with("state")) continue;
    const std::set<std::string> words = words_among(survey.at(path).texts);
    FilterCondition condition{path, FilterCondition::kNotEqual, {}};
    for (const char* word : {"canceled", "cancelled", "failed", "refunded", "returned", "voided"}) {
      if (words.contains(word)) condition.values.emplace_back(word);
    }
    if (!condition.values.empty() && condition.values.size() < words.size()) return condition;
  }
  return std::nullopt;
}

bool counts_order_lines(const Survey& survey, const std::string& path) {
  const std::map<std::string, std::set<double>> orders = numbers_by_order(survey, path);
  std::set<double> all;
  std::set<std::size_t> sizes;
  for (const auto& order : orders) {
    all.insert(order.second.begin(), order.second.end());
    sizes.insert(order.second.size());
  }
  if (orders.size() < 3 || all.size() < 2) return false;
  const double first = *all.begin(), step = *std::next(all.begin()) - first;
  // Some orders have lost a line, or were cut by the sample.
  const auto counts = [&](const auto& order) {
    return *order.second.begin() == first &&
           *order.second.rbegin() == first + step * static_cast<double>(order.second.size() - 1);
  };
  return (first == 0 || first == step) && 10 * std::ranges::count_if(orders, counts) >= 7 * std::ssize(orders) &&
         *sizes.rbegin() > 1;
}

bool numbers_order_lines(const Survey& survey, const std::string& path) {
  if (counts_order_lines(survey, path)) return true;
  const std::string name = last_name(path);
  return (name == "id" || name.ends_with("itemid")) && survey.at(path).texts.size() >= kValuesToExpectARepeat &&
         !repeats_at(survey, path);
}

bool names_products(const Survey& survey, const std::string& path) {
  const std::string name = last_name(path);
  const std::optional<NameMeaning> meaning = common_meaning(name, Content::kEvents);
  const bool is_named =
      name.ends_with("productid") || name.ends_with("sku") || (meaning && meaning->field == kItemField);
  return is_named && repeats_at(survey, path) && !counts_order_lines(survey, path);
}

}  // namespace freshet
