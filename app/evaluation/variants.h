#pragma once

#include "app/evaluation/run.h"

namespace freshet::evaluation {

// A setting and the values to try.
struct Alternatives {
  std::string name;
  std::vector<std::string> values;

  bool sways(Task task) const;
};

// Reads flags of the form NAME=A,B,C, in which + stands for a comma within a value. Throws UsageError for a wrong
// name or value, for a setting that sways no figure, and for too many combinations.
std::vector<Alternatives> parse_alternatives(const std::vector<std::string>& flags);

// Every combination of the settings that sway the task; one empty combination if none does.
std::vector<SettingValues> combinations(const std::vector<Alternatives>& compared, Task task);

SettingValues changed(SettingValues values, const SettingValues& changes);

// Gives a weight to each compared event type that has none of its own, so that its events are read as that type.
void admit_compared_types(const std::vector<Alternatives>& compared, SettingValues& values);

// What is in force for a setting, in its usual spelling. Empty if it has no value.
std::string value_in_force(const SettingValues& values, const std::string& name);
// Whether giving the setting this value would change nothing.
bool is_in_force(const SettingValues& values, const std::string& name, const std::string& value);

// Such as `home` for scenarios.home.k. Empty for a setting of no scenario.
std::string scenario_named_by(const std::string& setting);
// Throws UsageError.
Scenario scenario_in(const SettingValues& values, const std::string& name);

}  // namespace freshet::evaluation
