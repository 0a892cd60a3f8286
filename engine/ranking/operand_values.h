#pragma once

#include "engine/cells/catalog.h"
#include "engine/cells/feedback_notes.h"
#include "engine/settings/condition.h"

namespace freshet {

// The values of the names in a condition, other than the attributes of the item being tested.
struct Bindings {
  const AttributeValues* params = nullptr;
  std::span<const std::string> items;  // The request's items, whether known or not. The last one is the seed.
  Time now = kNever;
  const UserTraits* traits = nullptr;

  // Looks up `user.NAME` or `context.NAME`. Returns null if the user has no such value.
  const AttributeValue* trait(const Operand& operand) const;
};

// Returns whether the condition uses `user.NAME` or `context.NAME`.
bool depends_on_traits(const Condition& condition);

// Converts an epoch time to seconds, for a number that is compared with a time. As in events, the magnitude gives the
// unit: seconds below 1e11, and then ms, µs and ns.
inline double epoch_seconds(double number) {
  return number < 1e11 ? number : number < 1e14 ? number / 1e3 : number < 1e17 ? number / 1e6 : number / 1e9;
}

// Returns NaN for a division by 0 or an overflow. NaN satisfies no comparison.
double calculate(Operand::Kind operation, double left, double right);

// Returns whether the operands have the same unit as the result. They do in a sum, but not in `stamp / 1000`.
inline bool keeps_unit(const Operand& arithmetic) {
  return arithmetic.kind == Operand::Kind::kSum || arithmetic.kind == Operand::Kind::kDifference;
}

// The values on one side of a comparison. Times count as numbers, and a number never compares with text.
struct ValueSet {
  std::vector<double> numbers;
  std::vector<std::string> texts;

  void add(std::span<const AttributeValue> values, bool as_times);
  // Call it after adding, and before comparing.
  void sort();
  // Whether the comparison holds for any value of this set and any of the other.
  bool compares(Condition::Op op, const ValueSet& other) const;
};

// Evaluates the operands that are the same for every item, which are those that use none of its attributes.
class Constants {
 public:
  Constants(const Catalog& catalog, const Bindings& bindings) : catalog_(catalog), bindings_(bindings) {}

  // Returns no values if the seed or the user lacks the attribute. Throws RequestError for a missing parameter.
  std::vector<AttributeValue> values_of(const Operand& operand, bool as_times) const;
  // Returns whether the operand, or any part of it, is a time. The operand need not be constant.
  bool has_time(const Operand& operand) const;

 private:
  std::vector<AttributeValue> attribute_of(std::span<const std::string> items, const std::string& name) const;
  std::vector<AttributeValue> result_of(const Operand& arithmetic, bool as_times) const;

  const Catalog& catalog_;
  const Bindings& bindings_;
};

}  // namespace freshet
