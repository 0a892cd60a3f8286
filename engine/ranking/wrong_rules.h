#pragma once

#include "engine/cells/catalog.h"
#include "engine/settings/scenario.h"

namespace freshet {

// Finds rules that are well formed but cannot be meant, since they would silently match nothing or everything: an
// attribute that no item has, or a number or a time that is ordered against other text.

// For a request's condition. Throws RequestError.
void check_condition(const Catalog& catalog, const Condition& condition, const AttributeValues& params);
// For a scenario's condition, of which only the parameters are the request's fault. Throws RequestError.
void check_parameters(const Catalog& catalog, const Condition& condition, const AttributeValues& params);

struct WrongRule {
  std::string
      subject;  // The scenario, and the attribute or the text. Unlike the message, it stays as items come and go.
  std::string message;
  bool was_right = false;  // Some item has had the attribute since the state was opened.
};
std::vector<WrongRule> wrong_rules(const Catalog& catalog, const Scenarios& scenarios);

}  // namespace freshet
