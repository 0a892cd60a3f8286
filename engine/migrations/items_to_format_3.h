#pragma once

#include "engine/store/store.h"

namespace freshet {

// Rewrites the items of a state of format 1 or 2. They gain a vector and a record of what a catalogue file gave, and
// their attributes are read as a feed's are now.
void migrate_items_to_format_3(Store& store);

}  // namespace freshet
