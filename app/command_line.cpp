#include "app/command_line.h"

#include <CLI/CLI.hpp>
#include <cstdio>

#include <malloc.h>

#include "app/cli/command.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

void declare_parameter(CLI::App& parser, const Parameter& parameter) {
  if (parameter.form == Parameter::kSwitch) {
    parser.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    return;
  }
  CLI::Option* option = parser.add_option(parameter.name)->description(parameter.help)->type_name(parameter.value);
  if (parameter.form == Parameter::kRequired) option->required();
  if (parameter.form != Parameter::kAnyNumber) return;
  option->take_all();
  if (option->get_positional()) option->expected(0, -1)->allow_extra_args();
}

void refuse_unknown_command(const std::string& word) {
  if (word.starts_with('-') || all_commands().contains(word)) return;
  std::vector<std::string> names;
  for (const auto& command : all_commands()) names.push_back(command.first);
  throw UsageError("unknown command '" + word + "'; did you mean '" + nearest_word(word, names) + "'?");
}

int parse_and_run(int count, char** words) {
  CLI::App parser("Freshet: streaming recommendations, from Kafka to Kafka.", "freshet");
  parser.set_version_flag("--version", FRESHET_VERSION);
  parser.require_subcommand(1);
  for (auto& [name, command] : all_commands()) {
    command.parameters.push_back({"--config", "FILE", "Settings, in TOML"});
    command.parameters.push_back({"--set", "NAME=VALUE", "One setting; repeat it for more", Parameter::kAnyNumber});
    CLI::App* inner = parser.add_subcommand(name, command.summary)->footer("Example:\n  " + command.example);
    for (const Parameter& parameter : command.parameters) declare_parameter(*inner, parameter);
  }
  if (count < 2 || std::string_view(words[1]) == "help") {
    std::fputs(parser.help().c_str(), count < 2 ? stderr : stdout);
    return count < 2 ? kWrongUsage : kDone;
  }
  refuse_unknown_command(words[1]);
  try {
    parser.parse(count, words);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? kDone : kWrongUsage;
  }

  const CLI::App& chosen = *parser.get_subcommands().front();
  const Command& command = all_commands().at(chosen.get_name());
  Arguments arguments;
  for (const Parameter& parameter : command.parameters) {
    const CLI::Option& option = *chosen.get_option(parameter.name);
    if (option.count() > 0) arguments.given[parameter.name] = option.results();
  }
  arguments.setting_values = gather_settings(arguments.text("--config"), arguments.all("--set"));
  arguments.settings = Settings::from(arguments.setting_values);
  const ExitStatus status = command.run(arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw FatalError("could not write all of the output");
  return status;
}

}  // namespace

int run_command_line(int count, char** words) {
  // Use one malloc arena. With one per thread, memory freed by the caches could not be reused by the tables that a
  // worker grows.
  mallopt(M_ARENA_MAX, 1);
  try {
    return parse_and_run(count, words);
  } catch (const UsageError& error) {
    log_error(error.what());
    return kWrongUsage;
  } catch (const std::exception& error) {
    log_error(error.what());
    return kFailed;
  }
}

}  // namespace freshet
