#pragma once

#include <string>
#include <vector>

#include "engine/event.h"

namespace freshet {

struct ItemFile {
  std::vector<Event> events;  // All kDescribeItem, without a time.
  std::uint64_t rejected = 0;
};

// Reads a catalogue of titles, tags and availability. Bad rows are reported and skipped; errors are LogSource's.
ItemFile read_item_file(const std::string& path);

}  // namespace freshet
