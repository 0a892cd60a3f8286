#pragma once

#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "engine/events/event.h"

namespace freshet {

struct ItemFile {
  std::vector<Event> events;  // All kDescribeItem, without a time.
  std::uint64_t rejected = 0;
};

// Reads a catalogue, and logs how its columns were read. Bad rows are reported and skipped; errors are LogSource's.
ItemFile read_item_file(const std::string& path, const InputSettings& settings = InputSettings::of_catalogue());

}  // namespace freshet
