#include "app/messages/dropped_events.h"

#include <fmt/format.h>

#include "app/messages/progress.h"
#include "connectors/common/log.h"
#include "engine/base/setting_table.h"

namespace freshet {

bool warn_of_dropped_events(const EngineStats& stats, const EngineStats& told, Time window) {
  const std::uint64_t too_old = stats.too_old - told.too_old, just_erased = stats.just_erased - told.just_erased,
                      too_late = stats.too_late_to_report - told.too_late_to_report;
  if (too_old > 0) {
    log_warning(fmt::format(
        "dropped {} as too old: window={} counts back from the newest interaction. Check their times, or set a longer "
        "window",
        counted(too_old, "event"), SettingTable::format_span(window)));
  }
  if (just_erased > 0) {
    log_warning(fmt::format(
        "dropped {} in the hour after a delete_user, which covers clocks that ran fast. Give a user who comes back so "
        "soon a new id",
        counted(just_erased, "event")));
  }
  if (too_late > 0) {
    log_warning(fmt::format(
        "left {} out of the report: impressions and clicks count for two weeks back from the newest interaction, or "
        "twice a longer attribution.window, within the window. Replay older logs first, or all in one command",
        counted(too_late, "event")));
  }
  return too_old + just_erased + too_late > 0;
}

}  // namespace freshet
