#include <fmt/format.h>

#include "app/cli/open_state.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

ExitStatus verify(const Arguments& arguments) {
  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  const std::vector<std::string> differences = state.engine->verify(state.progress.reporter());
  state.progress.clear();
  for (const std::string& difference : differences) fmt::print("{}\n", printable(difference));
  if (!differences.empty()) {
    log_error(
        fmt::format("{} from a recomputation. Restore a backup, or change neighbors.k once, which rebuilds "
                    "the statistics",
                    counted(differences.size(), "difference")));
    return kFailed;
  }
  const EngineStats stats = state.engine->stats();
  log_info(fmt::format("The state equals a recomputation from its {} ({}, {}).", counted(stats.cells, "cell"),
                       counted(stats.users, "user"), counted(stats.items, "item")));
  return kDone;
}

const CommandRegistration kVerify({
    "verify",
    "Recompute the statistics from the stored cells, and compare",
    "freshet verify --state state",
    {state_parameter()},
    verify,
});

}  // namespace
}  // namespace freshet
