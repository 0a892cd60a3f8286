#include "connectors/formats/unread_fields.h"

#include <set>

#include "engine/base/text.h"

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

bool numbers_order_lines(const Survey& survey, const std::string& path) {
  const std::string name = last_name(path);
  return (name == "id" || name.ends_with("itemid")) && survey.at(path).texts.size() >= kValuesToExpectARepeat &&
         !repeats_at(survey, path);
}

bool names_products(const Survey& survey, const std::string& path) {
  const std::string name = last_name(path);
  return (name.ends_with("productid") || name.ends_with("sku") || name == "asin") && repeats_at(survey, path);
}

}  // namespace freshet
