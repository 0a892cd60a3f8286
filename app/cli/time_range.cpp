#include "app/cli/time_range.h"

#include "connectors/formats/timestamps.h"
#include "engine/base/errors.h"

namespace freshet {

TimeRange time_range_from(const Arguments& arguments) {
  if (!arguments.has("--brokers") && (arguments.has("--from") || arguments.has("--to")))
    throw UsageError("--from and --to go with --brokers");
  TimeRange range;
  if (arguments.has("--from")) range.from = parse_time_flag("--from", arguments.text("--from"));
  if (arguments.has("--to")) range.to = parse_time_flag("--to", arguments.text("--to"));
  if (range.from && range.to && *range.from >= *range.to) throw UsageError("--from must lie before --to");
  return range;
}

}  // namespace freshet
