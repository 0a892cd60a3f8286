#include <fmt/format.h>

#include "app/cli/open_state.h"
#include "state/copy_state.h"

namespace freshet {
namespace {

ExitStatus back_up_state(const Arguments& arguments) {
  ProgressLine progress;
  const std::uint64_t bytes =
      copy_state(arguments.text("--state"), arguments.text("BACKUP"), arguments.settings.memory_shares().store_bytes,
                 [&](std::uint64_t done) { progress.show("Copying bytes", done, 0); });
  progress.clear();
  log_info(fmt::format("copied {} bytes of records to {} in {:.1f} s", with_commas(bytes), arguments.text("BACKUP"),
                       progress.seconds()));
  return kDone;
}

const CommandRegistration kBackupCommand({
    .name = "backup",
    .summary = "Copy a state's last checkpoint, also while the service runs",
    .example = "freshet backup backups/monday --state state",
    .parameters = {{"BACKUP", "", "A new or empty folder for the copy", Parameter::kRequired}, state_parameter()},
    .run = back_up_state,
});

}  // namespace
}  // namespace freshet
