#include "app/too_old.h"

#include <fmt/format.h>

#include "app/progress.h"
#include "engine/base/setting_table.h"

namespace freshet {

std::string too_old_warning(std::uint64_t events, Time window) {
  return fmt::format(
      "dropped {} as too old: window={} counts back from the newest interaction. Check their times, or set a longer "
      "window",
      counted(events, "event"), SettingTable::format_span(window));
}

}  // namespace freshet
