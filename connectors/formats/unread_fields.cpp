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

// The order of each value at the path, or null if no field gives that.
const std::vector<std::string>* orders_beside(const Survey& survey, const std::string& path) {
  const Survey::Values& values = survey.at(path);
  const auto order = std::ranges::find_if(survey.paths, [&](const std::string& each) {
    const std::optional<NameMeaning> meaning = common_meaning(last_name(each), Content::kEvents);
    return meaning && meaning->field == kOrderField && survey.at(each).rows == values.rows &&
           survey.at(each).texts.size() == values.texts.size();
  });
  return order == survey.paths.end() ? nullptr : &survey.at(*order).texts;
}

// Whether the field describes whole orders, and not their lines.
bool is_of_whole_orders(const Survey& survey, const std::string& path) {
  const std::vector<std::string>* const orders = orders_beside(survey, path);
  const std::string name = plain_name(path);
  if (orders == nullptr || name.find("line") != std::string::npos || name.find("item") != std::string::npos)
    return false;
  std::map<std::string_view, std::string_view> by_order;
  for (std::size_t at = 0; const std::string& text : survey.at(path).texts) {
    if (by_order.try_emplace((*orders)[at++], text).first->second != text) return false;
  }
  return true;
}

// The numbers at the path, for each order. Where no field names that, an order lasts while they grow.
std::map<std::string, std::set<double>> numbers_by_order(const Survey& survey, const std::string& path) {
  const Survey::Values& values = survey.at(path);
  const std::vector<std::string>* const ids = orders_beside(survey, path);
  std::map<std::string, std::set<double>> orders;
  double last = 0;
  for (std::size_t at = 0, run = 0; at < values.texts.size(); ++at) {
    const std::optional<double> number = parse_decimal(values.texts[at]);
    if (!number) return {};
    if (*number <= last) ++run;
    last = *number;
    orders[ids != nullptr ? (*ids)[at] : std::to_string(run)].insert(last);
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

// A filter cannot take back an order that an earlier export gave as paid, so a whole order is cancelled instead. But
// a failed payment may yet succeed.
std::map<std::string, FilterCondition> void_orders_in(const Survey& survey, const InputSettings& settings) {
  for (const std::string& path : survey.paths) {
    const std::string name = last_name(path);
    if (!name.ends_with("status") && !name.ends_with("state")) continue;
    const auto tests_it = [&name](const FilterCondition& each) { return last_name(each.path) == name; };
    if (std::ranges::any_of(settings.filter, tests_it) || std::ranges::any_of(settings.cancelled, tests_it)) break;
    std::set<std::string> words = words_among(survey.at(path).texts);
    std::map<std::string, FilterCondition> conditions;
    for (const std::string word : {"canceled", "cancelled", "failed", "refunded", "returned", "voided"}) {
      if (words.erase(word) == 0) continue;
      const bool cancels = word != "failed" && is_of_whole_orders(survey, path);
      const FilterCondition empty{path, cancels ? FilterCondition::kEqual : FilterCondition::kNotEqual, {}};
      conditions.try_emplace(cancels ? "input.cancelled" : "input.filter", empty).first->second.values.push_back(word);
    }
    if (!conditions.empty() && !words.empty()) return conditions;
  }
  return {};
}

std::string type_of_order_lines(const Survey& survey) {
  constexpr std::string_view kNames[] = {"refundid", "refundno",     "refundnumber", "returnid",
                                         "returnno", "returnnumber", "rma",          "rmanumber"};
  const auto names_each_return = [&](const std::string& path) {
    return std::ranges::count(kNames, last_name(path)) > 0 && survey.at(path).rows.size() == survey.rows &&
           survey.distinct_at(path) >= std::min<std::size_t>(2, survey.rows) &&
           std::ranges::count(survey.at(path).texts, "0") == 0;
  };
  return std::ranges::any_of(survey.paths, names_each_return) ? "return" : "purchase";
}

std::optional<std::string> amounts_named(const Survey& survey, std::initializer_list<std::string_view> names) {
  const auto is_amount = [](const std::string& text) { return parse_amount_of_money(text).value_or(0) != 0; };
  for (const std::string& path : survey.paths) {
    if (std::ranges::count(names, last_name(path)) > 0 && std::ranges::any_of(survey.at(path).texts, is_amount))
      return path;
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
