#pragma once

#include "engine/base/item_set.h"
#include "engine/ranking/operand_values.h"

namespace freshet {

// Returns the items that satisfy the condition, using the index. Throws RequestError for a missing parameter.
ItemSet items_matching(const Catalog& catalog, const Condition& condition, const Bindings& bindings);

}  // namespace freshet
