#include <fmt/format.h>

#include "app/cli/open_state.h"
#include "state/copy_state.h"

namespace freshet {
namespace {

ExitStatus restore_state(const Arguments& arguments) {
  ProgressLine progress;
  copy_state(arguments.text("BACKUP"), arguments.text("--state"), arguments.settings.memory_shares().store_bytes,
             [&](std::uint64_t done) { progress.show("Copying bytes", done, 0); });
  progress.clear();
  OpenState state(arguments, StateAccess::kWrite, OpenState::kState);
  state.engine->metadata().erase(kOutputTopicKey);
  state.close();
  log_info(fmt::format(
      "restored the state as of record {}; `freshet run` catches up from there and corrects the output topic",
      with_commas(state.engine->stats().seq)));
  return kDone;
}

const CommandRegistration kRestoreCommand({
    .name = "restore",
    .summary = "Make a state from a backup, in a new or empty folder",
    .example = "freshet restore backups/monday --state state",
    .parameters = {{"BACKUP", "", "A folder that `freshet backup` made", Parameter::kRequired}, state_parameter()},
    .run = restore_state,
});

}  // namespace
}  // namespace freshet
