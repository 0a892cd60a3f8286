#pragma once

#include "app/cluster/shards_topic.h"
#include "app/service/clock.h"

namespace freshet {

// Keeps the engine's scenarios and experiments equal to the cluster's. An instance announces its own only when they
// have been edited, and otherwise follows the cluster. So a change made on any instance reaches all of them, and an
// instance that restarts with an outdated file does not undo it. Use it only on the engine's thread.
class ScenarioAgreement {
 public:
  // The engine must have been opened with `settings_to_open`. Throws FatalError if it cannot use the cluster's
  // scenarios.
  ScenarioAgreement(Engine& engine, const Settings& settings, ShardsTopic& topic, const Clock& clock);

  // Both return whether a scenario has stopped being published. `propose` may throw UsageError, and then changes
  // nothing.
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
  AgreedScenarios agreed_;  // The scenarios that were last received or announced.
};

}  // namespace freshet
