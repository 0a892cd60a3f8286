#include "engine/ranking/operand_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/base/errors.h"
#include "engine/base/interruption.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

template <class Value>
bool sorted_values_compare(Condition::Op op, const std::vector<Value>& left, const std::vector<Value>& right) {
  if (left.empty() || right.empty()) return false;
  if (op == Condition::Op::kLess) return left.front() < right.back();
  if (op == Condition::Op::kLessOrEqual) return left.front() <= right.back();
  const std::vector<Value>& few = left.size() < right.size() ? left : right;
  const std::vector<Value>& many = left.size() < right.size() ? right : left;
  return std::ranges::any_of(few, [&many](const Value& value) { return std::ranges::binary_search(many, value); });
}

}  // namespace

const AttributeValue* Bindings::trait(const Operand& operand) const {
  if (traits == nullptr) return nullptr;
  const AttributeValues& values = operand.kind == Operand::Kind::kUserAttribute ? traits->attributes : traits->context;
  const auto found = values.find(operand.name);
  return found == values.end() ? nullptr : &found->second;
}

bool depends_on_traits(const Condition& condition) {
  return condition.has(Operand::Kind::kUserAttribute) || condition.has(Operand::Kind::kContextValue);
}

double calculate(Operand::Kind operation, double left, double right) {
  const double result = operation == Operand::Kind::kSum          ? left + right
                        : operation == Operand::Kind::kDifference ? left - right
                        : operation == Operand::Kind::kProduct    ? left * right
                        : right != 0                              ? left / right
                                                                  : NAN;
  if (!std::isfinite(result)) return NAN;
  // Undo binary rounding errors in decimal prices. Otherwise 19.99 - 10 would be less than 9.99.
  constexpr double kMillionths = 1e6, kLeastRounded = 1e-3, kMostRounded = 1e9;
  const bool is_like_money = std::abs(result) >= kLeastRounded && std::abs(result) < kMostRounded;
  const double rounded = std::rint(result * kMillionths) / kMillionths;
  constexpr double kRoundingError = 1e-10;
  return is_like_money && std::abs(rounded - result) < kRoundingError * std::abs(result) ? rounded : result;
}

void ValueSet::add(std::span<const AttributeValue> values, bool as_times) {
  for (const AttributeValue& value : values) {
    Interruption::poll(value.texts.size());
    for (const std::string& text : value.texts) {
      if (const std::optional<double> number = ordering_value(text, value.type)) {
        numbers.push_back(as_times ? epoch_seconds(*number) : *number);
      } else {
        texts.push_back(canonical_text(text, value.type));
      }
    }
  }
}

void ValueSet::sort() {
  sort_unique(numbers);
  sort_unique(texts);
}

bool ValueSet::compares(Condition::Op op, const ValueSet& other) const {
  return sorted_values_compare(op, numbers, other.numbers) || sorted_values_compare(op, texts, other.texts);
}

std::vector<AttributeValue> Constants::values_of(const Operand& operand, bool as_times) const {
  const std::span<const std::string> items = bindings_.items;
  switch (operand.kind) {
    case Operand::Kind::kLiteral: return {operand.value};
    // `now` is in whole seconds, so that a condition's matches can be cached for a second.
    case Operand::Kind::kNow: return {AttributeValue::spelled(std::to_string(bindings_.now / kSecond))};
    case Operand::Kind::kSeedAttribute: return attribute_of(items.last(items.empty() ? 0 : 1), operand.name);
    case Operand::Kind::kItemsAttribute: return attribute_of(items, operand.name);
    case Operand::Kind::kUserAttribute:
    case Operand::Kind::kContextValue:
      if (const AttributeValue* value = bindings_.trait(operand)) return {*value};
      return {};
    case Operand::Kind::kParameter:
      if (bindings_.params == nullptr || !bindings_.params->contains(operand.name))
        throw RequestError(
            fmt::format("params has no value for ${} at column {}", printable(operand.name), operand.column));
      return {bindings_.params->at(operand.name)};
    default: return result_of(operand, as_times);
  }
}

std::vector<AttributeValue> Constants::attribute_of(std::span<const std::string> items, const std::string& name) const {
  std::vector<AttributeValue> values;
  Item dormant;
  for (const std::string& item : items) {
    if (std::optional<AttributeValue> value = catalog_.peek(item, dormant).attribute(name))
      values.push_back(std::move(*value));
  }
  return values;
}

// One of the two operands may be a list, and each of its values then gives a result.
std::vector<AttributeValue> Constants::result_of(const Operand& arithmetic, bool as_times) const {
  assert(arithmetic.parts.size() == 2);
  const bool has_times = as_times && keeps_unit(arithmetic);
  ValueSet left, right;
  left.add(values_of(arithmetic.parts[0], has_times), has_times);
  right.add(values_of(arithmetic.parts[1], has_times), has_times);
  std::vector<AttributeValue> results;
  if (left.numbers.size() > 1 && right.numbers.size() > 1) return results;
  for (const double one : left.numbers) {
    for (const double other : right.numbers) {
      if (const double result = calculate(arithmetic.kind, one, other); !std::isnan(result))
        results.push_back(AttributeValue::number(result));
    }
  }
  return results;
}

bool Constants::has_time(const Operand& operand) const {
  if (operand.kind == Operand::Kind::kNow) return true;
  if (!operand.parts.empty()) return has_time(operand.parts[0]) || has_time(operand.parts[1]);
  if (operand.kind == Operand::Kind::kAttribute) {
    const FieldId field = catalog_.terms().find_field(operand.name);
    return field != kNoId && catalog_.terms().fields()[field].times > 0;
  }
  return std::ranges::any_of(values_of(operand, false), [](const AttributeValue& value) {
    return std::ranges::any_of(value.texts,
                               [](const std::string& text) { return parse_attribute_time(text).has_value(); });
  });
}

}  // namespace freshet
