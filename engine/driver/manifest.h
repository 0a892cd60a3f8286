#pragma once

#include "engine/engine.h"
#include "engine/store/tables.h"

namespace freshet {

// Writes each name and its value, with no count before them. `get_setting` reads one such pair.
void put_settings(ByteWriter& out, const SettingValues& values);
void get_setting(ByteReader& in, SettingValues& values);

// The record that describes a stored state: its format, its position in the input, and its settings.
struct Manifest {
  static constexpr std::uint32_t kFormat = 3;

  std::uint32_t format = kFormat;
  std::uint64_t seq = 0;
  std::uint64_t purged_erasures = 0;
  SettingValues settings;
  CheckpointMetadata metadata;
  // The layout version of the derived tables, and the settings that they depend on. If these change, the tables are
  // rebuilt.
  SettingValues shape;

  static std::optional<Manifest> read(const Store& store);
  void write(ByteWriter& out) const;
};

// Puts new scenarios into the manifest. Throws UsageError, with nothing changed, if they are invalid or need a rebuild.
void change_scenarios(const EngineSettings& changed, Manifest& manifest);

struct OpeningPlan {
  Manifest manifest;  // It already has the new settings.
  std::uint32_t stored_format = Manifest::kFormat;
  bool rebuild = false;
  bool lists_changed = false;
  SettingValues stored_scenarios;
};

// Compares the settings with the stored ones. Throws UsageError if they would discard events without `allow_discard`.
OpeningPlan plan_opening(const EngineSettings& settings, const Store& store, const EngineOptions& options);

}  // namespace freshet
