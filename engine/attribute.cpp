#include "engine/attribute.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>
#include "engine/base/text.h"

namespace freshet {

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
  const auto is_digits = [](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, [](char letter) { return letter >= '0' && letter <= '9'; });
  };
  if (!is_digits(whole) || !is_digits(fraction) || whole.size() > kMostDigits || (whole.size() > 1 && whole[0] == '0'))
    return std::nullopt;
  double number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::optional<bool> spelled_boolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = lowercase(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

}  // namespace freshet
