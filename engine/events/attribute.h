#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace freshet {

// The value of an item's attribute, or of a parameter of a request.
struct AttributeValue {
  enum class Type : std::uint8_t { kText, kNumber, kBoolean, kList };

  Type type = Type::kText;
  // One, unless it is a list. A number is spelled as JSON would, and a boolean is `true` or `false`.
  std::vector<std::string> texts;

  // A number or a boolean if the text spells one, and else text.
  static AttributeValue spelled(std::string_view text);
  static AttributeValue text(std::string text) { return {Type::kText, {std::move(text)}}; }
  static AttributeValue number(double number);  // Finite.
  static AttributeValue boolean(bool truth) { return {Type::kBoolean, {truth ? "true" : "false"}}; }
  static AttributeValue list(std::vector<std::string> texts) { return {Type::kList, std::move(texts)}; }

  bool operator==(const AttributeValue&) const = default;
};

using AttributeValues = std::map<std::string, AttributeValue>;

// Plain decimals. A leading zero or plus, an exponent or over 15 digits before the point make a code, not an amount.
std::optional<double> spelled_number(std::string_view text);
std::optional<bool> spelled_boolean(std::string_view text);  // In any letter case.

// Two values are equal if these are: text that spells a number or a boolean counts as that.
std::string canonical_text(std::string_view text, AttributeValue::Type type);
// Where a number stands, or an ISO date in UTC, as its year and a fraction. Nothing for other text, which orders by its
// bytes.
std::optional<double> magnitude_of(std::string_view text, AttributeValue::Type type);

}  // namespace freshet
