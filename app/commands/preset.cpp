#include <fmt/format.h>

#include "app/cli/command.h"
#include "app/presets/presets.h"
#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

ExitStatus print_preset(const Arguments& arguments) {
  const std::map<std::string, std::string_view>& presets = preset_files();
  if (!arguments.has("NAME")) {
    for (const auto& [name, text] : presets) fmt::print("{:<11}{}\n", name, text.substr(2, text.find('\n') - 2));
    return kDone;
  }
  const auto found = presets.find(lowercase(arguments.text("NAME")));
  if (found == presets.end())
    throw UsageError(
        fmt::format("there is no preset '{}'; `freshet preset` lists them", excerpt(arguments.text("NAME"))));
  fmt::print("{}", found->second);
  return kDone;
}

const CommandRegistration kPresetCommand({
    .name = "preset",
    .summary = "Print the settings file behind an input.preset, or list the presets",
    .example = "freshet preset segment > freshet.toml",
    .parameters = {{"NAME", "", "Such as segment or debezium"}},
    .run = print_preset,
});

}  // namespace
}  // namespace freshet
