#pragma once

#include "app/cluster/shards_topic.h"
#include "app/service/clock.h"

namespace freshet {

// Keeps the engine's scenarios and experiments those of its cluster. An instance announces its own when they have been
// edited, and otherwise follows the others: so a change reaches all from any one, and an instance that restarts with an
// outdated file does not undo it. For the engine's thread.
class ScenarioAgreement {
 public:
  // The engine was opened with `settings_to_open`. Throws FatalError if it cannot have the cluster's scenarios.
  ScenarioAgreement(Engine& engine, const Settings& settings, ShardsTopic& topic, const Clock& clock);

  // These return whether a scenario is published no longer. The first throws UsageError, with nothing changed.
  bool propose(const SettingValues& scenarios);
  bool follow();

 private:
  bool apply(const AgreedScenarios& scenarios);
  AgreedScenarios with_starts(const SettingValues& scenarios) const;
  EngineSettings engine_settings_with(const AgreedScenarios& scenarios) const;
  void remember();

  Engine& engine_;
  const Settings& settings_;
  ShardsTopic& topic_;
  const Clock& clock_;
  SettingValues given_;
  AgreedScenarios agreed_;  // As last heard or announced.
};

}  // namespace freshet
