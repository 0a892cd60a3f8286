#pragma once

#include "app/settings/input.h"
#include "app/settings/settings.h"
#include "engine/engine.h"

namespace freshet {

// `run` and `replay` start from the defaults, so a setting that is left out by mistake would silently change the state.
// A state therefore remembers which settings it was given: the engine's settings, each topic's input.* settings, and
// the last input.filter used for files. The other input.* settings for files only describe one file's layout.

// Throws UsageError, which lists the old values, if `given` lacks settings that the state remembers.
void refuse_forgotten_settings(const Store& store, const SettingValues& given, Input input);
// Scenarios may be added and removed freely. But this throws UsageError if `given` removes or redefines an experiment
// of the state, because that deletes its figures.
void refuse_forgotten_experiments(const Store& store, const SettingValues& given);

// For a command that starts from the defaults: replaces the remembered settings with `given`.
void remember_settings(const SettingValues& given, Input input, CheckpointMetadata& metadata);
// For a command that starts from the state's settings: adds `given` to the remembered settings.
void remember_more_settings(const SettingValues& given, CheckpointMetadata& metadata);

// What an instance of a cluster remembers: the scenarios that it was last given itself, and the cluster's as it last
// saw them.
struct RememberedScenarios {
  SettingValues given, agreed;

  // Returns nullopt if the state has never been in the cluster that `settings` names.
  static std::optional<RememberedScenarios> load(const CheckpointMetadata& metadata, const Settings& settings);
  void save(CheckpointMetadata& metadata, const Settings& settings) const;
};

// Returns the settings with which `run` opens the engine. An instance of a cluster opens with the cluster's scenarios
// unless its own were edited, because even a brief switch to outdated ones would end the running experiments.
EngineSettings settings_to_open(const Store& store, const Settings& settings);

}  // namespace freshet
