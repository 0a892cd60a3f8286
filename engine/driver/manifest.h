#pragma once

#include "engine/engine.h"
#include "engine/store/tables.h"

namespace freshet {

// Each name and its value, without a count. `get_setting` reads one of them.
void put_settings(ByteWriter& out, const SettingValues& values);
void get_setting(ByteReader& in, SettingValues& values);

// What a state says about itself.
struct Manifest {
  static constexpr std::uint32_t kFormat = 3;

  std::uint32_t format = kFormat;
  std::uint64_t seq = 0;
  std::uint64_t purged_erasures = 0;
  SettingValues settings;
  CheckpointMetadata metadata;
  // The layout of the derived tables, and the settings that shaped them. Where it differs, they are rebuilt.
  SettingValues shape;

  static std::optional<Manifest> read(const Store& store);
  void write(ByteWriter& out) const;
};

// Throws UsageError, with nothing changed, if the scenarios are wrong or need other statistics.
void change_scenarios(const EngineSettings& changed, Manifest& manifest);

struct OpeningPlan {
  Manifest manifest;  // With the new settings.
  std::uint32_t stored_format = Manifest::kFormat;
  bool rebuild = false;
  bool lists_changed = false;
  SettingValues stored_scenarios;
};

// Compares the settings with those of the state. Throws UsageError if they would discard events without leave.
OpeningPlan plan_opening(const EngineSettings& settings, const Store& store, const EngineOptions& options);

}  // namespace freshet
