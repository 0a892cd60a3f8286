#pragma once

#include "app/cli/command.h"
#include "connectors/kafka/range_source.h"

namespace freshet {

// What --from and --to say, for the commands that read the input topic in place of files. Throws UsageError.
TimeRange time_range_from(const Arguments& arguments);

}  // namespace freshet
