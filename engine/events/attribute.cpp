#include "engine/events/attribute.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "engine/base/text.h"
#include "engine/base/text_cursor.h"
#include "engine/events/numbers.h"
#include "engine/events/times.h"

namespace freshet {
namespace {

// A quick test that saves trying to parse titles and most other text.
bool may_be_number_or_time(std::string_view text) {
  constexpr std::size_t kLongest = 64;
  return text.size() <= kLongest && std::ranges::any_of(text, is_digit);
}

// Recognises codes such as a postcode, a telephone number, 12E4 or PEN-100. If they were read as numbers, different
// codes could compare equal.
bool is_numeric_code(std::string_view text) {
  constexpr std::size_t kMostDigits = 15;
  TextCursor cursor{trimmed(text)};
  if (cursor.take('+')) return true;
  const bool has_prefix = !cursor.take_while(is_letter).empty();
  cursor.take('-');
  const std::string_view whole = cursor.digits();
  if (has_prefix && cursor.done()) return true;
  if (whole.size() > kMostDigits || (whole.size() > 1 && whole[0] == '0')) return true;
  if (cursor.take('.') || cursor.take(',')) cursor.digits();
  return cursor.take('e') && !is_letter(cursor.peek());
}

bool is_plain_decimal(std::string_view text) {
  TextCursor cursor{text};
  cursor.take('-');
  return !cursor.digits().empty() && (!cursor.take('.') || !cursor.digits().empty()) && cursor.done();
}

// A value that was a JSON number may have an exponent. An integer with too many digits for a double is a code.
std::optional<double> number_in(std::string_view text, AttributeValue::Type type) {
  const bool has_exponent = type == AttributeValue::Type::kNumber && text.find_first_of("eE") != std::string_view::npos;
  return has_exponent ? parse_decimal(text) : parse_attribute_number(text);
}

}  // namespace

AttributeValue AttributeValue::spelled(std::string_view text) {
  if (const std::optional<bool> truth = parse_boolean(text)) return boolean(*truth);
  return {is_plain_decimal(text) && !is_numeric_code(text) ? Type::kNumber : Type::kText, {std::string(text)}};
}

AttributeValue AttributeValue::number(double number) { return {Type::kNumber, {fmt::format("{}", number)}}; }

std::optional<double> parse_attribute_number(std::string_view text) {
  return may_be_number_or_time(text) && !is_numeric_code(text) ? parse_amount_of_money(text) : std::nullopt;
}

std::optional<Time> parse_attribute_time(std::string_view text) {
  if (!may_be_number_or_time(text)) return std::nullopt;
  // A month stands for its first day.
  if (text.size() == 7 && text[4] == '-') return parse_time(std::string(text) + "-01");
  const bool is_bare_number = text.find_first_not_of("0123456789, ") == std::string_view::npos ||
                              parse_decimal(text.substr(0, text.find(','))).has_value();
  return is_bare_number ? std::nullopt : parse_time(text);
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (text.size() != 4 && text.size() != 5) return std::nullopt;
  const std::string word = lowercase(text);
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

std::optional<bool> parse_availability(std::string_view text) {
  constexpr std::string_view kOrderable[] = {
      "instock",     "available",    "availablefororder",   "preorder",    "presale",    "backorder", "onbackorder",
      "madetoorder", "buildtoorder", "limitedavailability", "instoreonly", "onlineonly", "lowstock"};
  constexpr std::string_view kGone[] = {"outofstock",  "soldout",      "discontinued",
                                        "unavailable", "notavailable", "notinstock"};
  if (const std::optional<bool> truth = parse_truth(text)) return truth;
  // schema.org writes https://schema.org/InStock.
  std::string word;
  std::ranges::copy_if(lowercase(text.substr(text.rfind('/') + 1)), std::back_inserter(word), is_letter);
  if (std::ranges::count(kOrderable, word) > 0) return true;
  return std::ranges::count(kGone, word) > 0 ? std::optional(false) : std::nullopt;
}

std::string canonical_text(std::string_view text, AttributeValue::Type type) {
  if (const std::optional<double> number = number_in(text, type)) return fmt::format("{}", *number + 0.0);
  if (const std::optional<Time> time = parse_attribute_time(text)) return format_time(*time);
  return parse_boolean(text) ? lowercase(text) : std::string(text);
}

std::optional<double> ordering_value(std::string_view text, AttributeValue::Type type) {
  if (const std::optional<double> number = number_in(text, type)) return number;
  const std::optional<Time> time = parse_attribute_time(text);
  if (!time) return std::nullopt;
  // Convert the seconds and the fraction separately, so that whole seconds stay exact.
  const Time seconds = *time / kSecond;
  return static_cast<double>(seconds) + static_cast<double>(*time % kSecond) / kSecond;
}

}  // namespace freshet
