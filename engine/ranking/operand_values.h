#pragma once

#include "engine/cells/catalog.h"
#include "engine/cells/feedback_notes.h"
#include "engine/settings/condition.h"

namespace freshet {

// What the names in a condition stand for, beside the attributes of the item that it tests.
struct Bindings {
  const AttributeValues* params = nullptr;
  std::span<const std::string> items;  // The request's, known or not. The last is the seed.
  Time now = kNever;
  const UserTraits* traits = nullptr;

  // For `user.NAME` and `context.NAME`. Null if the user lacks it.
  const AttributeValue* trait(const Operand& operand) const;
};

// Whether it names `user.NAME` or `context.NAME`.
bool depends_on_traits(const Condition& condition);

// A number beside a time is an epoch time. As in events, its size tells its unit: seconds below 1e11, then ms, µs and
// ns. Seconds stay as they are.
inline double epoch_seconds(double number) {
  return number < 1e11 ? number : number < 1e14 ? number / 1e3 : number < 1e17 ? number / 1e6 : number / 1e9;
}

// NaN, which meets no comparison, for a division by 0 or an overflow.
double calculate(Operand::Kind operation, double left, double right);

// Whether the parts of this arithmetic are times too if its result is one. In `stamp / 1000`, the stamp is not.
inline bool keeps_unit(const Operand& arithmetic) {
  return arithmetic.kind == Operand::Kind::kSum || arithmetic.kind == Operand::Kind::kDifference;
}

// The values of one side of a comparison. Numbers, among them times, never compare with text.
struct ValueSet {
  std::vector<double> numbers;
  std::vector<std::string> texts;

  void add(std::span<const AttributeValue> values, bool as_times);
  // Call it after adding, and before comparing.
  void sort();
  // Whether the comparison holds for any value of this set and any of the other.
  bool compares(Condition::Op op, const ValueSet& other) const;
};

// Works out the operands that are the same for every item: all that name no attribute of it.
class Constants {
 public:
  Constants(const Catalog& catalog, const Bindings& bindings) : catalog_(catalog), bindings_(bindings) {}

  // None for what the seed or the user lacks. Throws RequestError for a missing parameter.
  std::vector<AttributeValue> values_of(const Operand& operand, bool as_times) const;
  // For any operand: whether it, or a part of it, is a time.
  bool has_time(const Operand& operand) const;

 private:
  std::vector<AttributeValue> attribute_of(std::span<const std::string> items, const std::string& name) const;
  std::vector<AttributeValue> result_of(const Operand& arithmetic, bool as_times) const;

  const Catalog& catalog_;
  const Bindings& bindings_;
};

}  // namespace freshet
