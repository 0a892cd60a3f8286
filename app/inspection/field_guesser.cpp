#include "app/inspection/field_guesser.h"

#include <algorithm>

#include "connectors/formats/misreadings.h"
#include "connectors/formats/type_guesser.h"
#include "connectors/formats/unread_fields.h"
#include "engine/base/text_cursor.h"
#include "engine/events/numbers.h"

namespace freshet {
namespace {

// With fewer values than this, they may all differ or all be equal by chance.
constexpr std::size_t kValuesToJudge = 8;
constexpr int kRankOfAHint = 100;

template <class Test>
bool mostly(const std::vector<std::string>& values, double share, Test test) {
  return !values.empty() &&
         static_cast<double>(std::ranges::count_if(values, test)) >= share * static_cast<double>(values.size());
}

bool is_recent_time(std::string_view value) {
  const Time time =
      std::max(parse_time(value, DateStyle::kDayFirst), parse_time(value, DateStyle::kMonthFirst)).value_or(0);
  return time > 7305 * kDay && time < 29'220 * kDay;  // 1990 to 2050.
}

// Such as "N17 N4 N9" or "17,4".
bool is_list_of_ids(std::string_view value) {
  std::size_t parts = 0;
  for (TextCursor cursor{value}; !cursor.done(); ++parts) {
    const auto separates = [](char letter) {
      return std::string_view(" ,;|[]").find(letter) != std::string_view::npos;
    };
    cursor.take_while(separates);
    const std::string_view part = cursor.take_while([&](char letter) { return !separates(letter); });
    // The survey may have cut the last one short.
    if (std::ranges::none_of(part, is_digit) && !(cursor.done() && parts > 1)) return false;
  }
  return parts > 1;
}

// Ranks a name that is not one of the common names, by the words that it contains.
std::optional<int> rank_of_hint(const std::string& name, Field field) {
  const auto says = [&name](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&name](std::string_view word) { return name.find(word) != std::string::npos; });
  };
  const bool is_id = name.ends_with("id");
  if (field == kUserField) {
    if (says({"user", "cust", "visitor", "buyer"}) && is_id) return kRankOfAHint;
    if (says({"anonymous", "pseudoid", "distinctid"})) return kRankOfAHint + 1;
    if (name.ends_with("email")) return kRankOfAHint + 2;
    if (name == "session" || name == "sessionid") return kRankOfAHint + 3;
  }
  if (field == kItemField && (name.ends_with("sku") || (is_id && says({"item", "product", "sku"}))))
    return kRankOfAHint;
  const auto ends = [&name](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&name](std::string_view word) { return name.ends_with(word); });
  };
  const bool is_of_a_line = says({"line", "item", "row"});
  if (field == kOrderField &&
      (name == "incrementid" || (says({"order", "invoice", "receipt", "transaction"}) && !is_of_a_line &&
                                 ends({"id", "no", "nr", "num", "number", "ref", "invoice", "receipt"}))))
    return kRankOfAHint;
  const bool is_of_something_else = says({"ship", "tax", "discount", "refund", "cancel", "stock", "compare", "goods"});
  if (field == kQuantityField && !is_of_something_else && (says({"quantity", "qty"}) || name == "units"))
    return kRankOfAHint;
  if (field == kValueField && !is_of_something_else && is_of_a_line && ends({"total", "amount", "revenue"}))
    return kRankOfAHint;
  if (field == kPriceField && !is_of_something_else && !says({"total"}) && (says({"price"}) || name == "itemcost"))
    return kRankOfAHint;
  const bool counts = says({"play", "listen", "view", "click"}) && (name.ends_with("count") || name.ends_with('s'));
  if (field == kCountField && (counts || name == "count" || name == "weight")) return kRankOfAHint;
  return std::nullopt;
}

}  // namespace

// Ranks how well the path's name fits the field, where lower is better. Returns nullopt if it does not fit at all.
std::optional<int> FieldGuesser::rank_of(const std::string& path, Field field) const {
  if (survey_.naming == Survey::kPositions || path.find_first_not_of(".$") == std::string::npos) return std::nullopt;
  std::vector<std::string> steps = survey_.is_top_level(path) ? std::vector{path} : split_path(path);
  std::erase(steps, "[*]");
  // A deeply nested `type` or `time` belongs to something other than the event.
  if (steps.empty() || (field > kItemField && steps.size() > 3)) return std::nullopt;
  const std::string last = plain_name(steps.back());
  std::string owner = steps.size() > 1 ? plain_name(steps[steps.size() - 2]) : "";
  if (owner.ends_with('s')) owner.pop_back();
  for (const std::string& name : {last, owner + last, path.ends_with("[*]") ? last.substr(0, last.size() - 1) : last}) {
    const std::optional<NameMeaning> meaning = common_meaning(name, Content::kEvents);
    if (meaning && (meaning->field == field || (field == kTimeField && meaning->field == kDateField)))
      return meaning->rank + (meaning->field == kDateField ? 5 : 0) + 10 * static_cast<int>(steps.size() - 1);
  }
  return rank_of_hint(last, field);
}

std::string_view FieldGuesser::objection(Field field, const std::string& path) const {
  const std::vector<std::string>& values = values_at(path);
  const std::size_t distinct = survey_.distinct_at(path);
  const std::optional<int> rank = rank_of(path, field);
  // Some fields may be constant: the first rows of a log may all be one user's, or all be purchases.
  const bool may_be_constant = (field == kUserField && rank && *rank < kRankOfAHint) || field > kTimeField ||
                               (field == kTypeField && values_fit(field, path));
  if (distinct == 1 && values.size() >= (field == kRatingField ? 3 : kValuesToJudge) && !may_be_constant)
    return "never varies";
  if (field == kTypeField && distinct > 50) return "has too many values";
  const auto is_number = [](const std::string& value) { return parse_decimal(value).has_value(); };
  if ((field == kRatingField || field == kCountField || field == kQuantityField) && !mostly(values, 0.9, is_number))
    return "holds no numbers";
  const auto is_money = [](const std::string& value) { return parse_amount_of_money(value).has_value(); };
  if ((field == kValueField || field == kPriceField) && !mostly(values, 0.9, is_money)) return "holds no amounts";
  if (field == kOutcomeField && std::ranges::count(flags(), path) == 0) return "is not 0 or 1";
  if (field > kItemField) return "";
  if (field == kItemField && mostly(values, 0.5, is_email_address)) return "holds e-mail addresses";
  if (mostly(values, 0.9, is_recent_time) && !rank) return "holds times";
  if (mostly(values, 0.5, is_list_of_ids)) return "holds several ids in one cell";
  if (rank) return "";
  if (counts_order_lines(survey_, path)) return "counts the lines of each order";
  if (distinct == values.size() && values.size() >= kValuesToJudge) return "never repeats";
  if (last_name(path).ends_with("id")) return "";
  const auto is_measure = [&values](const std::string& value) {
    const std::optional<double> number = parse_decimal(value);
    const bool is_fraction = value.find('.') != std::string::npos && !whole_part(value);
    return number && (is_fraction || (values.size() >= kValuesToJudge && *number <= 5));
  };
  if (mostly(values, 0.9, is_measure) || (values.size() >= kValuesToJudge && std::ranges::count(flags(), path) > 0))
    return "holds amounts or flags";
  return "";
}

std::vector<std::string> FieldGuesser::flags() const {
  std::vector<std::string> paths;
  for (const std::string& path : survey_.paths) {
    const auto is_flag = [](const std::string& value) { return parse_flag_value(value).has_value(); };
    if (!taken_.contains(path) && std::ranges::all_of(values_at(path), is_flag) && survey_.distinct_at(path) == 2)
      paths.push_back(path);
  }
  return paths;
}

bool FieldGuesser::values_fit(Field field, const std::string& path) const {
  const std::vector<std::string>& values = values_at(path);
  if (field == kTypeField) {
    const auto is_type = [this](const std::string& value) {
      return types_.canonical(value) || is_guess_with_item(guess_type(EventTypes::spelling(value)));
    };
    return survey_.distinct_at(path) <= 50 && mostly(values, rank_of(path, field) ? 0.2 : 0.6, is_type);
  }
  if (field == kTimeField) return mostly(values, 0.9, is_recent_time);
  // Guess a rating from its values only if there is no header. In a column with another name, small numbers are as
  // likely to be a quantity or a price.
  return field == kRatingField && survey_.naming == Survey::kPositions && survey_.paths.size() <= 6 &&
         std::stoul(path) > 2 && survey_.distinct_at(path) <= 21 && mostly(values, 0.99, [](std::string_view value) {
           return std::abs(parse_rating(value).value_or(9999)) <= 1000;
         });
}

std::vector<std::string> FieldGuesser::named_paths(Field field) const {
  std::multimap<int, std::string> ranked;
  for (const std::string& path : survey_.paths) {
    if (const auto rank = rank_of(path, field); rank && !taken_.contains(path)) ranked.emplace(*rank, path);
  }
  std::vector<std::string> paths;
  paths.reserve(ranked.size());
  for (const auto& each : ranked) paths.push_back(each.second);
  return paths;
}

// Removes the candidates that hold ids of order lines, if a better one exists. Returns the top candidate if it was
// removed, and otherwise an empty string.
std::string FieldGuesser::drop_line_ids(std::vector<std::string>& candidates) const {
  const auto is_line_id = [this](const std::string& path) { return numbers_order_lines(survey_, path); };
  const auto is_product = [this](const std::string& path) { return names_products(survey_, path); };
  if (candidates.empty() || !is_line_id(candidates[0])) return "";
  std::string first = candidates[0];
  // Line numbers are certainly not products, so any other field that could name a product is better.
  const bool counts = counts_order_lines(survey_, first);
  if (counts && std::ranges::all_of(candidates, is_line_id) && !named_paths(kOrderField).empty()) {
    std::vector<std::string> others = named_paths(kTitleField);
    if (others.empty()) others = possible_ids();
    std::erase(others, first);
    if (others.size() == 1) candidates.push_back(others[0]);
  }
  if (counts ? std::ranges::all_of(candidates, is_line_id) : std::ranges::none_of(candidates, is_product)) return "";
  std::erase_if(candidates, is_line_id);
  return first;
}

FieldGuess FieldGuesser::guess(Field field) {
  std::vector<std::string> candidates = named_paths(field);
  std::erase_if(candidates, [&](const std::string& path) { return !objection(field, path).empty(); });
  FieldGuess guess{{}, !candidates.empty(), field == kItemField ? drop_line_ids(candidates) : ""};
  const auto fits = [&](const std::string& path) {
    return !taken_.contains(path) && values_fit(field, path) && objection(field, path).empty();
  };
  if (field == kTypeField || field == kTimeField) std::stable_partition(candidates.begin(), candidates.end(), fits);
  if (const auto found = std::ranges::find_if(survey_.paths, fits); candidates.empty() && found != survey_.paths.end())
    candidates.push_back(*found);
  if (field == kUserField && candidates.empty() && survey_.at("$key").rows.size() == survey_.rows && survey_.rows > 0 &&
      objection(field, "$key").empty())
    candidates.emplace_back("$key");

  // A later path is worth naming only if it fills rows that the earlier ones leave empty.
  std::set<std::size_t> filled;
  for (const std::string& path : candidates) {
    const std::size_t before = filled.size();
    filled.insert(survey_.at(path).rows.begin(), survey_.at(path).rows.end());
    if (filled.size() > before && guess.paths.size() < (field <= kItemField ? 4 : 1)) guess.paths.push_back(path);
  }
  taken_.insert(guess.paths.begin(), guess.paths.end());
  return guess;
}

std::vector<std::string> FieldGuesser::possible_ids() const {
  std::vector<std::string> paths;
  for (const std::string& path : survey_.paths) {
    const std::optional<NameMeaning> meaning = common_meaning(path, Content::kEvents);
    const bool is_something_else = (meaning && meaning->field > kItemField && meaning->field != kTitleField) ||
                                   rank_of(path, kQuantityField) || rank_of(path, kPriceField) ||
                                   rank_of(path, kUserField) || path == "$key";
    if (!taken_.contains(path) && 10 * survey_.at(path).rows.size() >= 9 * survey_.rows && !is_something_else &&
        objection(kItemField, path).empty())
      paths.push_back(path);
  }
  return paths;
}

std::optional<std::string> FieldGuesser::catalogue_id() const {
  if (survey_.paths.size() < 2 || !named_paths(kUserField).empty()) return std::nullopt;
  const auto holds_types = [this](const std::string& path) { return values_fit(kTypeField, path); };
  if (survey_.naming == Survey::kPositions && std::ranges::any_of(survey_.paths, holds_types)) return std::nullopt;
  const auto is_unique = [this](const std::string& path) {
    return survey_.is_top_level(path) && 10 * survey_.distinct_at(path) >= 8 * survey_.rows;
  };
  const auto means = [](const std::string& path, Field field) {
    const std::optional<NameMeaning> meaning = common_meaning(path, Content::kCatalogue);
    return meaning && meaning->field == field;
  };
  const auto describes = [&](const std::string& path) {
    const auto is_phrase = [](const std::string& value) {
      return value.find(' ') != std::string::npos && !is_recent_time(value) && !is_list_of_ids(value);
    };
    return means(path, kTitleField) || means(path, kTagsField) ||
           (is_unique(path) && mostly(values_at(path), 0.5, is_phrase));
  };
  if (std::none_of(survey_.paths.begin() + 1, survey_.paths.end(), describes)) return std::nullopt;
  for (const std::string& path : survey_.paths) {
    // A change stream repeats an item with each update.
    if (survey_.is_top_level(path) && means(path, kItemField) &&
        (is_unique(path) || survey_.naming == Survey::kJsonPaths))
      return path;
  }
  return is_unique(survey_.paths[0]) ? std::optional(survey_.paths[0]) : std::nullopt;
}

}  // namespace freshet
