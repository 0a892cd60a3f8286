#include <fmt/format.h>

#include "app/cli/open_state.h"
#include "app/report/earnings.h"

namespace freshet {
namespace {

ExitStatus report_earnings(const Arguments& arguments) {
  const bool as_json = arguments.has("--json");
  const std::size_t days = arguments.count("--days", as_json ? kAllDays : 7, 0, kAllDays);
  const OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  const Earnings earnings = earnings_of(state.engine->reader(), days);
  fmt::print("{}", as_json ? earnings_as_json(earnings) + "\n" : earnings_as_text(earnings));
  return kDone;
}

const CommandRegistration kReportCommand({
    "report",
    "Show what each scenario has earned, and how each experiment stands",
    "freshet report --state state",
    {state_parameter(),
     {"--days", "N", "Show the newest N days one by one (default: 7, and all in JSON)"},
     {"--json", "", "Print JSON instead of tables", Parameter::kSwitch}},
    report_earnings,
});

}  // namespace
}  // namespace freshet
