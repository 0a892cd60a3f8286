#pragma once

#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "engine/events/event.h"

namespace freshet {

struct ItemFile {
  // One kDescribeItem for each item, without a time. Items whose rows were rejected come last, and have no details:
  // such an event changes nothing, but shows that the file has not dropped the item.
  std::vector<Event> events;
  std::uint64_t rejected = 0;
};

// Reads a catalogue, and logs how its columns were read. Bad rows are reported and skipped; errors are LogSource's,
// and a file that describes no item is a UsageError.
ItemFile read_item_file(const std::string& path, const InputSettings& settings = InputSettings::of_catalogue());

}  // namespace freshet
