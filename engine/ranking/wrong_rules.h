#pragma once

#include "engine/cells/catalog.h"
#include "engine/settings/scenario.h"

namespace freshet {

// Finds rules that parse but must be mistakes, because they would silently match nothing or everything. Examples are an
// attribute that no item has, and `<` between a number and text.

// Checks a request's own condition. Throws RequestError.
void check_condition(const Catalog& catalog, const Condition& condition, const AttributeValues& params);
// Checks the request's parameters for a scenario's condition, and ignores faults of the condition itself. Throws
// RequestError.
void check_parameters(const Catalog& catalog, const Condition& condition, const AttributeValues& params);

struct WrongRule {
  // The scenario, and the attribute or text at fault. Unlike the message, it does not change with the catalogue.
  std::string subject;
  std::string message;
  bool was_right = false;  // Whether some item has had the attribute since the state was opened.
};
std::vector<WrongRule> wrong_rules(const Catalog& catalog, const Scenarios& scenarios);

}  // namespace freshet
