#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/reference/settings_page.h"

namespace freshet {
namespace {

ExitStatus print_settings_page(const Arguments&) {
  fmt::print("{}", settings_page());
  return kDone;
}

const CommandRegistration kSettingsCommand({
    .name = "settings",
    .summary = "Print every setting with its default, its values and its meaning, as Markdown",
    .example = "freshet settings | grep neighbors",
    .run = print_settings_page,
});

}  // namespace
}  // namespace freshet
