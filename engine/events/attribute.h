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
  // One, unless it is a list. A number is spelled as JSON would, and a boolean is `true` or `false`.
  std::vector<std::string> texts;

  // A boolean or a number if JSON would spell one so, and else text, which may still compare as a number or a time.
  static AttributeValue spelled(std::string_view text);
  static AttributeValue text(std::string text) { return {Type::kText, {std::move(text)}}; }
  static AttributeValue number(double number);  // Finite.
  static AttributeValue boolean(bool truth) { return {Type::kBoolean, {truth ? "true" : "false"}}; }
  static AttributeValue list(std::vector<std::string> texts) { return {Type::kList, std::move(texts)}; }

  bool operator==(const AttributeValue&) const = default;
};

using AttributeValues = std::map<std::string, AttributeValue>;

// A number or an amount of money as an event may give it, such as 9.5 or 15.00 EUR. A leading zero or plus, an exponent
// or over 15 digits before the point make a code, which is text.
std::optional<double> spelled_number(std::string_view text);
// A date or a time as an event may give it, but not a bare number.
std::optional<Time> spelled_time(std::string_view text);
std::optional<bool> spelled_boolean(std::string_view text);  // In any letter case.
// Whether an item can be ordered: a truth value, a stock count, or a word of product feeds such as `out of stock`.
std::optional<bool> spelled_availability(std::string_view text);

// Two values are equal if these are: text that spells a number, a time or a boolean counts as that.
std::string canonical_text(std::string_view text, AttributeValue::Type type);
// A number, or a time in seconds since 1970. Nothing for other text, which orders by its bytes.
std::optional<double> magnitude_of(std::string_view text, AttributeValue::Type type);

}  // namespace freshet
