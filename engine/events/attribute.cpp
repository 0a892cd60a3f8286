#include "engine/events/attribute.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include <chrono>

#include "engine/base/text.h"

namespace freshet {

namespace {

// JSON's numbers may have an exponent. A whole one that is too long for a double is a code.
std::optional<double> number_in(std::string_view text, AttributeValue::Type type) {
  if (type != AttributeValue::Type::kNumber || text.find_first_of("eE") == std::string_view::npos)
    return spelled_number(text);
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// Of the text after a time's minutes, such as `:00.5+02:00`, `-0330` or `+02`.
std::chrono::minutes zone_in(std::string_view rest) {
  const std::size_t sign = rest.find_first_of("+-");
  if (sign == std::string_view::npos) return {};
  std::string digits(rest.substr(sign + 1));
  std::erase(digits, ':');
  if (digits.size() == 2) digits += "00";
  if (digits.size() != 4 || !std::ranges::all_of(digits, is_digit)) return {};
  const int hhmm = std::stoi(digits);
  return std::chrono::minutes((hhmm / 100 * 60 + hhmm % 100) * (rest[sign] == '-' ? -1 : 1));
}

// Both are the digits of a time, from its year to its second.
std::int64_t in_utc(std::int64_t digits, std::chrono::minutes zone) {
  using namespace std::chrono;
  const auto part = [digits](std::int64_t unit) { return static_cast<int>(digits / unit % 100); };
  const auto date = year(static_cast<int>(digits / 10'000'000'000)) / part(100'000'000) / part(1'000'000);
  if (zone == minutes() || !date.ok()) return digits;
  const auto time = sys_days(date) + hours(part(10'000)) + minutes(part(100)) - zone;
  const year_month_day day(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  const std::int64_t yyyymmdd = int(day.year()) * 10'000L + unsigned(day.month()) * 100L + unsigned(day.day());
  return yyyymmdd * 1'000'000 + clock.hours().count() * 10'000 + clock.minutes().count() * 100 + part(1);
}

}  // namespace

AttributeValue AttributeValue::spelled(std::string_view text) {
  if (const std::optional<bool> truth = spelled_boolean(text)) return boolean(*truth);
  return {spelled_number(text) ? Type::kNumber : Type::kText, {std::string(text)}};
}

AttributeValue AttributeValue::number(double number) { return {Type::kNumber, {fmt::format("{}", number)}}; }

std::optional<double> spelled_number(std::string_view text) {
  constexpr std::size_t kMostDigits = 15;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t point = digits.find('.');
  const std::string_view whole = digits.substr(0, point);
  const std::string_view fraction = point == std::string_view::npos ? "0" : digits.substr(point + 1);
  const auto is_digits = [](std::string_view part) { return !part.empty() && std::ranges::all_of(part, is_digit); };
  if (!is_digits(whole) || !is_digits(fraction) || whole.size() > kMostDigits || (whole.size() > 1 && whole[0] == '0'))
    return std::nullopt;
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::string canonical_text(std::string_view text, AttributeValue::Type type) {
  if (const std::optional<double> number = number_in(text, type)) return fmt::format("{}", *number + 0.0);
  return spelled_boolean(text) ? lowercase(text) : std::string(text);
}

std::optional<double> magnitude_of(std::string_view text, AttributeValue::Type type) {
  if (const std::optional<double> number = number_in(text, type)) return number;
  constexpr std::string_view kShape = "0000-00-00T00:00:00", kShortest = "0000-00", kToTheMinute = "0000-00-00T00:00";
  std::int64_t digits = 0;
  std::size_t matched = 0;
  for (std::size_t at = 0; at < kShape.size(); ++at) {
    const char letter = at < text.size() ? text[at] : '\0';
    if (matched == at && (kShape[at] == '0' ? is_digit(letter) : letter == kShape[at] || letter == ' ')) ++matched;
    if (kShape[at] == '0') digits = 10 * digits + (matched > at ? letter - '0' : 0);
  }
  if (matched < kShortest.size() || text[4] != '-') return std::nullopt;
  if (matched >= kToTheMinute.size()) digits = in_utc(digits, zone_in(text.substr(kToTheMinute.size())));
  return static_cast<double>(digits) / 1e10;
}

std::optional<bool> spelled_boolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = lowercase(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

}  // namespace freshet
