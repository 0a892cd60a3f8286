#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "app/settings/settings.h"
#include "connectors/files/item_file.h"
#include "connectors/files/user_file.h"

namespace freshet {

enum ExitStatus : int { kDone = 0, kFailed = 1, kWrongUsage = 2, kRowsRejected = 3 };

// A flag if its name starts with two dashes, else a positional argument.
struct Parameter {
  enum Form { kOptional, kRequired, kSwitch, kAnyNumber };

  std::string name;   // Such as --state or LOG.
  std::string value;  // What help shows after a flag, such as DIR.
  std::string help;
  Form form = kOptional;
};

// A command line, by the names of the parameters. Every command takes --config and --set.
struct Arguments {
  std::map<std::string, std::vector<std::string>> given;
  SettingValues setting_values;  // What the user set, from every layer.
  Settings settings;             // The defaults with those changes.

  bool has(const std::string& name) const { return given.contains(name); }
  std::string text(const std::string& name) const { return has(name) ? given.at(name).back() : ""; }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? given.at(name) : std::vector<std::string>();
  }
  // These throw UsageError for a value that is out of range.
  double number(const std::string& name, double otherwise, double least, double most) const;
  std::size_t count(const std::string& name, std::size_t otherwise, std::size_t least, std::size_t most) const;
  // Reads the file of --items; empty without one.
  ItemFile read_items() const;
  UserFile read_users() const;  // The same for --users.
  // Throws UsageError if the flag names a file that the command reads.
  void refuse_to_overwrite_input(const std::string& flag) const;
};

inline Parameter users_parameter() {
  return {"--users", "FILE", "Users' attributes to load first: a row for each user, with their id"};
}

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Parameter> parameters;
  std::function<ExitStatus(const Arguments&)> run;
};

std::map<std::string, Command>& all_commands();

// Each file in commands/ defines one of these.
struct CommandRegistration {
  explicit CommandRegistration(const Command& command) { all_commands()[command.name] = command; }
};

}  // namespace freshet
