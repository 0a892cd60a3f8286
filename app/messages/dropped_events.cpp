#include "app/messages/dropped_events.h"

#include <fmt/format.h>

#include <algorithm>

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
        "left {} out of the report: impressions count for two weeks back from the newest interaction, or "
        "twice a longer attribution.window, within the window. Replay older logs first, or all in one command",
        counted(too_late, "event")));
  }
  bool lacks_a_rate = false;
  for (const std::string& currency : stats.currencies_without_rate) {
    if (std::ranges::count(told.currencies_without_rate, currency) > 0) continue;
    log_warning(missing_rate_warning(currency));
    lacks_a_rate = true;
  }
  return too_old + just_erased + too_late > 0 || lacks_a_rate;
}

std::string missing_rate_warning(const std::string& currency) {
  return fmt::format(
      "the revenue in {0} is reported apart, because currencies are never added up without a rate. Set currencies.{0} "
      "to "
      "what one {0} is worth in the report's currency, or to 1 if it is that currency",
      currency);
}

}  // namespace freshet
