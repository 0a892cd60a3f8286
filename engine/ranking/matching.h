#pragma once

#include "engine/base/item_set.h"
#include "engine/cells/catalog.h"
#include "engine/settings/condition.h"

namespace freshet {

// What `$name` and `seed.NAME` stand for. Either may be null.
struct Bindings {
  const AttributeValues* params = nullptr;
  const Item* seed = nullptr;
};

// The items that meet the condition, found through the index. Throws RequestError for a missing parameter.
ItemSet items_matching(const Catalog& catalog, const Condition& condition, const Bindings& bindings);

// If no item has the attribute, a message with the name that was probably meant.
std::optional<std::string> unknown_attribute(const Catalog& catalog, const std::string& name);

}  // namespace freshet
