#pragma once

#include "app/settings/input.h"
#include "app/settings/settings.h"
#include "engine/engine.h"

namespace freshet {

// `run` and `replay` start from the defaults, so a setting that is left out by mistake would change the state without
// a word. A state therefore remembers which settings it was given: the engine's; the input.* of each topic; and, of
// files, only the last input.filter, since the other input.* describe one file's layout.

// Throws UsageError, with their old values, for settings that the state remembers and `given` lacks.
void refuse_forgotten_settings(const Store& store, const SettingValues& given, Input input);
// Scenarios and experiments come and go freely. But an experiment's figures go with it, so this throws UsageError where
// the state has one and `given` has neither, as when the settings file is left out.
void refuse_forgotten_experiments(const Store& store, const SettingValues& given);

// For a command that starts from the defaults: what it was given is now all that is remembered.
void remember_settings(const SettingValues& given, Input input, CheckpointMetadata& metadata);
// For one that starts from the state's settings.
void remember_more_settings(const SettingValues& given, CheckpointMetadata& metadata);

// Of a cluster's member: the scenarios that it was last given itself, and the cluster's as it last heard them.
struct RememberedScenarios {
  SettingValues given, agreed;

  // Nothing if the state has not been in the cluster of these settings.
  static std::optional<RememberedScenarios> load(const CheckpointMetadata& metadata, const Settings& settings);
  void save(CheckpointMetadata& metadata, const Settings& settings) const;
};

// For `run`. A member opens with its cluster's scenarios unless its own were edited, since a detour through outdated
// ones would end the experiments that are running.
EngineSettings settings_to_open(const Store& store, const Settings& settings);

}  // namespace freshet
