#include "app/command.h"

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

std::map<std::string, Command>& all_commands() {
  static std::map<std::string, Command> commands;
  return commands;
}

}  // namespace freshet
