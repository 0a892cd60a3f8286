#pragma once

#include <string>
#include <vector>

#include "connectors/formats/input_settings.h"
#include "engine/events/event.h"

namespace freshet {

struct UserFile {
  std::vector<Event> events;  // One kDescribeUser for each row, without a time.
  std::uint64_t rejected = 0;
};

// Reads a table with a row for each user, and logs how its columns were read. `of_logs` tells how ids are named and
// spelled. Bad rows are reported and skipped; errors are LogSource's, and a file without a user is a UsageError.
UserFile read_user_file(const std::string& path, const InputSettings& of_logs);

}  // namespace freshet
