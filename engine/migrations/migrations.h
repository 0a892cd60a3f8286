#pragma once

#include "engine/store/store.h"

namespace freshet {

// Brings the tables of a state of that format to today's, one format at a time. The changes are staged, so they become
// durable with the next checkpoint, all at once.
void migrate_tables(Store& store, std::uint32_t format);

}  // namespace freshet
