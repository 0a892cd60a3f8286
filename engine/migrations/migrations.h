#pragma once

#include "engine/base/setting_table.h"
#include "engine/store/store.h"

// A migration converts a state from one format to the next. No file outside this folder knows an old format.
namespace freshet {

// The manifest of format 1 has no version field.
inline constexpr std::uint32_t kUnnumberedFormat = 1;

// Rewrites the settings stored by a state of `format`, so that they keep their meaning.
void migrate_settings(SettingValues& settings, std::uint32_t format);
// Converts the tables of a state of `format`. The changes are staged, so they become durable atomically with the next
// checkpoint. The caller must then rebuild the derived tables. `notice` receives messages for the operator.
void migrate_tables(Store& store, std::uint32_t format, const std::function<void(const std::string&)>& notice);

}  // namespace freshet
