#include "engine/events/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {

std::optional<double> parse_decimal(std::string_view text) {
  TextCursor cursor{trimmed(text)};
  const bool negative = cursor.take('-') || cursor.take("\u2212");
  if (!negative) cursor.take('+');
  std::array<char, 64> spelled{};
  const std::size_t size = cursor.rest.size(), comma = cursor.rest.find(',');
  if (size == 0 || size > spelled.size() || (comma != std::string_view::npos && size - comma == 4)) return std::nullopt;
  std::ranges::replace_copy(cursor.rest, spelled.begin(), ',', '.');
  double number = NAN;
  if (std::from_chars(spelled.data(), spelled.data() + size, number).ptr != spelled.data() + size) return std::nullopt;
  if (!std::isfinite(number) || number < 0) return std::nullopt;
  return negative ? -number : number;
}

std::optional<double> parse_amount_of_money(std::string_view text) {
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  std::string bare(text);
  // As accounts write a negative amount.
  if (bare.starts_with('(') && bare.ends_with(')')) {
    bare.front() = '-';
    bare.pop_back();
  } else if (bare.ends_with('-')) {
    std::rotate(bare.begin(), bare.end() - 1, bare.end());
  }
  for (const std::string_view sign : {"$", "\u20ac", "\u00a3", "\u00a5", "\u00a0"}) {
    if (const std::size_t at = bare.find(sign); at != std::string::npos) bare.erase(at, sign.size());
  }
  const std::size_t point = bare.rfind('.'), comma = bare.rfind(',');
  if (point != std::string::npos && comma != std::string::npos) std::erase(bare, point < comma ? '.' : ',');
  return parse_decimal(bare);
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
