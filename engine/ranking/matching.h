#pragma once

#include "engine/base/item_set.h"
#include "engine/ranking/operand_values.h"

namespace freshet {

// The items that meet the condition, found through the index. Throws RequestError for a missing parameter.
ItemSet items_matching(const Catalog& catalog, const Condition& condition, const Bindings& bindings);

}  // namespace freshet
