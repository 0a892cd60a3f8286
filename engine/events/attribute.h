#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// The value of an item's attribute, or of a parameter of a request.
struct AttributeValue {
  enum class Type : std::uint8_t { kText, kNumber, kBoolean, kList };

  Type type = Type::kText;
  // Has exactly one element unless the type is kList. Numbers are written as in JSON, and booleans as `true` or
  // `false`.
  std::vector<std::string> texts;

  // Infers the type from untyped text: a boolean for `true` or `false`, a number for a plain decimal, and otherwise
  // text. Text may still compare as a number or a time.
  static AttributeValue spelled(std::string_view text);
  static AttributeValue text(std::string text) { return {Type::kText, {std::move(text)}}; }
  static AttributeValue number(double number);  // `number` must be finite.
  static AttributeValue boolean(bool truth) { return {Type::kBoolean, {truth ? "true" : "false"}}; }
  static AttributeValue list(std::vector<std::string> texts) { return {Type::kList, std::move(texts)}; }

  bool operator==(const AttributeValue&) const = default;
};

using AttributeValues = std::map<std::string, AttributeValue>;

// Parses a number or an amount of money, such as 9.5 or 15.00 EUR. Returns nullopt for what looks like a code: text
// with a leading zero or plus sign, an exponent, or over 15 digits before the point.
std::optional<double> parse_attribute_number(std::string_view text);
// Parses a date or a time in the formats that events use, except for a bare number.
std::optional<Time> parse_attribute_time(std::string_view text);
std::optional<bool> parse_boolean(std::string_view text);  // Accepts `true` and `false` in any letter case.
// Parses whether an item can be ordered from a boolean, a stock count, or a product feed's term such as `out of stock`.
std::optional<bool> parse_availability(std::string_view text);

// Returns the form in which values are compared for equality. Text that reads as a number, a time or a boolean gets the
// same form as that value.
std::string canonical_text(std::string_view text, AttributeValue::Type type);
// Returns the value for ordering comparisons: the number, or a time in seconds since 1970. Returns nullopt for other
// text, which is ordered bytewise.
std::optional<double> ordering_value(std::string_view text, AttributeValue::Type type);

}  // namespace freshet
