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

// A parameter is a flag if its name starts with two dashes, and otherwise a positional argument.
struct Parameter {
  enum Form { kOptional, kRequired, kSwitch, kAnyNumber };

  std::string name;   // Such as --state or LOG.
  std::string value;  // What help shows after a flag, such as DIR.
  std::string help;
  Form form = kOptional;
};

// A parsed command line, keyed by parameter name. Every command takes --config and --set.
struct Arguments {
  std::map<std::string, std::vector<std::string>> given;
  SettingValues setting_values;  // What the user set in the file, the environment and the flags.
  Settings settings;             // The defaults with those changes.

  bool has(const std::string& name) const { return given.contains(name); }
  std::string text(const std::string& name) const { return has(name) ? given.at(name).back() : ""; }
  std::vector<std::string> all(const std::string& name) const {
    return has(name) ? given.at(name) : std::vector<std::string>();
  }
  // These throw UsageError for a value that is out of range.
  double number(const std::string& name, double otherwise, double least, double most) const;
  std::size_t count(const std::string& name, std::size_t otherwise, std::size_t least, std::size_t most) const;
  // These read the files named by --items and --users. The result is empty if the flag was not given.
  ItemFile read_items() const;
  UserFile read_users() const;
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
