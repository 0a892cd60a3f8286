#pragma once

#include "app/evaluation/run.h"

namespace freshet::evaluation {

// A setting and the values to try.
struct Alternatives {
  std::string name;
  std::vector<std::string> values;

  bool affects(Task task) const;
};

// Parses flags of the form NAME=A,B,C, in which + stands for a comma within a value. Throws UsageError for a wrong name
// or value, for a setting that affects no result, and for too many combinations.
std::vector<Alternatives> parse_alternatives(const std::vector<std::string>& flags);

// Returns every combination of the settings that affect the task, or one empty combination if none does.
std::vector<SettingValues> combinations(const std::vector<Alternatives>& compared, Task task);

SettingValues changed(SettingValues values, const SettingValues& changes);

// Adds a `weights.*` setting for each compared event type that lacks one, so that its events are neither rejected nor
// read as a synonym.
void admit_compared_types(const std::vector<Alternatives>& compared, SettingValues& values);

// Returns the setting's effective value in canonical form, or an empty string if it has none.
std::string value_in_force(const SettingValues& values, const std::string& name);
// Whether giving the setting this value would change nothing.
bool is_in_force(const SettingValues& values, const std::string& name, const std::string& value);

// Returns `home` for scenarios.home.k, and an empty string for a setting that belongs to no scenario.
std::string scenario_named_by(const std::string& setting);
// Throws UsageError.
Scenario scenario_in(const SettingValues& values, const std::string& name);

}  // namespace freshet::evaluation
