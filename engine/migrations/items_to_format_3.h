#pragma once

#include "engine/store/store.h"

namespace freshet {

// Rewrites the items of a state of format 1 or 2. Each gains room for an embedding and a record of which fields came
// from a catalogue file. Product-feed attributes such as `item_group_id` get their current meaning.
void migrate_items_to_format_3(Store& store);

}  // namespace freshet
