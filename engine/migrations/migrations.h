#pragma once

#include "engine/base/setting_table.h"
#include "engine/store/store.h"

// One step from each format to the next. No file outside this folder knows an old format.
namespace freshet {

// The manifest of the first format ends before its number.
inline constexpr std::uint32_t kUnnumberedFormat = 1;

// Gives the settings that a state of that format has stored the meaning that they had.
void migrate_settings(SettingValues& settings, std::uint32_t format);
// The changes are staged, so they become durable with the next checkpoint, all at once. The derived tables must then be
// rebuilt. `notice` is told what the operator should know.
void migrate_tables(Store& store, std::uint32_t format, const std::function<void(const std::string&)>& notice);

}  // namespace freshet
