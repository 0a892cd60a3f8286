#include "app/cli/command.h"

#include <fmt/format.h>

#include <filesystem>

#include "engine/base/errors.h"

namespace freshet {

double Arguments::number(const std::string& name, double otherwise, double least, double most) const {
  SettingTable table;
  table.add(name, otherwise, least, most);
  if (has(name)) table.set(name, text(name));
  return otherwise;
}

std::size_t Arguments::count(const std::string& name, std::size_t otherwise, std::size_t least,
                             std::size_t most) const {
  SettingTable table;
  table.add(name, otherwise, least, most);
  if (has(name)) table.set(name, text(name));
  return otherwise;
}

ItemFile Arguments::read_items() const {
  return has("--items") ? read_item_file(text("--items"), settings.items) : ItemFile();
}

UserFile Arguments::read_users() const {
  return has("--users") ? read_user_file(text("--users"), settings.input) : UserFile();
}

void Arguments::refuse_to_overwrite_input(const std::string& flag) const {
  for (const char* name : {"LOG", "--items", "--users", "--config"}) {
    for (const std::string& input : all(name)) {
      if (std::error_code missing; std::filesystem::equivalent(input, text(flag), missing))
        throw UsageError(fmt::format("{} would overwrite the input {}; name another file", flag, input));
    }
  }
}

std::map<std::string, Command>& all_commands() {
  static std::map<std::string, Command> commands;
  return commands;
}

}  // namespace freshet
