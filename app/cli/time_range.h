#pragma once

#include "app/cli/command.h"
#include "connectors/kafka/range_source.h"

namespace freshet {

// Parses --from and --to, for the commands that can read the input topic instead of files. Throws UsageError.
TimeRange time_range_from(const Arguments& arguments);

}  // namespace freshet
