#include "engine/events/numbers.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>

#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

// Whether `mark` occurs in the number, and only where a thousands separator could be.
bool marks_thousands(std::string_view number, char mark) {
  TextCursor cursor{number};
  const std::string_view leading = cursor.digits();
  if (leading.empty() || leading.size() > 3 || leading[0] == '0' || cursor.peek() != mark) return false;
  while (cursor.take(mark)) {
    if (cursor.digits().size() != 3) return false;
  }
  return cursor.rest.find(mark) == std::string_view::npos;
}

std::string without_thousands_marks(std::string_view number, Currency currency) {
  std::string bare(number);
  const std::size_t point = bare.rfind('.'), comma = bare.rfind(',');
  if (point != std::string::npos && comma != std::string::npos) std::erase(bare, point < comma ? '.' : ',');
  for (const char mark : {' ', '\'', ',', '.'}) {
    if (!marks_thousands(number, mark)) continue;
    // A single comma or point could be a decimal mark.
    if (mark == ' ' || mark == '\'' || std::ranges::count(number, mark) > 1 ||
        (mark == ',' && has_decimal_point(currency)))
      std::erase(bare, mark);
  }
  return bare;
}

}  // namespace

std::optional<double> parse_decimal(std::string_view text) {
  TextCursor cursor{trimmed(text)};
  const bool negative = cursor.take('-') || cursor.take("\u2212");
  if (!negative) cursor.take('+');
  std::array<char, 64> spelled{};
  const std::size_t size = cursor.rest.size();
  if (size == 0 || size > spelled.size() || marks_thousands(cursor.rest, ',')) return std::nullopt;
  std::ranges::replace_copy(cursor.rest, spelled.begin(), ',', '.');
  double number = NAN;
  if (std::from_chars(spelled.data(), spelled.data() + size, number).ptr != spelled.data() + size) return std::nullopt;
  if (!std::isfinite(number) || number < 0) return std::nullopt;
  return negative ? -number : number;
}

std::optional<WrittenAmount> parse_written_amount(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return WrittenAmount{static_cast<double>(text[0] - '0')};
  std::string spaced(text);
  for (const char* space : {"\u00a0", "\u202f"}) boost::replace_all(spaced, space, " ");
  boost::replace_all(spaced, "\u2212", "-");
  text = trimmed(spaced);
  // Accountants write a negative amount in parentheses.
  int minuses = text.starts_with('(') && text.ends_with(')') ? 1 : 0;
  if (minuses > 0) text = text.substr(1, text.size() - 2);
  std::size_t first = text.find_first_of("0123456789");
  if (first == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const bool follows_word = first > 1 && is_letter(text[first - 2]);
  if (first > 0 && (text[first - 1] == '.' || text[first - 1] == ',') && !follows_word) --first;

  WrittenAmount amount;
  std::string_view after = text.substr(end);
  // 5. and 5,- are whole amounts.
  if (after.starts_with(",-") || after.starts_with(".-")) after.remove_prefix(2);
  if (after == ".") after = {};
  for (const std::string_view side : {text.substr(0, first), after}) {
    std::string mark(side);
    minuses += static_cast<int>(std::erase(mark, '-'));
    if (side.data() == text.data() && mark.starts_with('+')) mark.erase(0, 1);
    if (trimmed(mark).empty()) continue;
    const std::optional<CurrencyName> unit = parse_currency_mark(trimmed(mark));
    if (!unit) return std::nullopt;
    // A code overrides an ambiguous sign, as in $15.00 CAD.
    if (!amount.unit.currency.is_given() || unit->shared_sign.empty()) amount.unit = *unit;
  }
  const std::optional<double> number =
      parse_decimal(without_thousands_marks(text.substr(first, end - first), amount.unit.currency));
  if (!number || minuses > 1) return std::nullopt;
  amount.number = minuses > 0 ? -*number : *number;
  return amount;
}

std::optional<double> parse_amount_of_money(std::string_view text) {
  const std::optional<WrittenAmount> amount = parse_written_amount(text);
  return amount ? std::optional(amount->number) : std::nullopt;
}

bool point_may_mark_thousands(std::string_view amount) {
  TextCursor cursor{amount};
  cursor.take_while([](char letter) { return !is_digit(letter) && letter != '.'; });
  const std::string_view whole = cursor.digits();
  return !whole.empty() && whole.size() <= 3 && whole[0] != '0' && cursor.take('.') && cursor.digits().size() == 3 &&
         std::ranges::none_of(cursor.rest, is_digit);
}

std::optional<Hundredths> parse_rating(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return (text[0] - '0') * 100;
  const std::optional<double> number = parse_decimal(text);
  if (!number || std::abs(*number) * 100 > kMaxHundredths) return std::nullopt;
  return static_cast<Hundredths>(std::rint(*number * 100));
}

std::optional<bool> parse_truth(std::string_view text) {
  if (const std::optional<double> number = parse_decimal(text)) return *number > 0;
  const std::string word = lowercase(trimmed(text));
  if (word == "true" || word == "t" || word == "yes" || word == "y") return true;
  if (word == "false" || word == "f" || word == "no" || word == "n") return false;
  return std::nullopt;
}

std::optional<bool> parse_flag_value(std::string_view text) {
  if (std::abs(parse_decimal(text).value_or(0)) > 1) return std::nullopt;
  return parse_truth(text);
}

bool is_missing_number(std::string_view text) {
  const std::string word = lowercase(trimmed(text));
  return word.empty() || word == "nan" || word == "na" || word == "n/a" || word == "#n/a" || word == "none" ||
         word == "null" || word == "-";
}

std::optional<std::string_view> whole_part(std::string_view id) {
  // Past 15 digits, a number that went through a float may no longer be the id that it was.
  constexpr std::size_t kExactDigits = 15;
  TextCursor cursor{id};
  cursor.take('-');
  const std::size_t digits = cursor.digits().size();
  const std::string_view whole = id.substr(0, id.size() - cursor.rest.size());
  if (digits == 0 || digits > kExactDigits || !cursor.take(".0")) return std::nullopt;
  if (cursor.rest.find_first_not_of('0') != std::string_view::npos) return std::nullopt;
  return whole;
}

}  // namespace freshet
