#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// Every setting and family, with its default.
std::map<std::string, SettingTable::Entry> all_setting_entries();

// Returns the outline's Markdown with each line `= NAME: MEANING` turned into a table row. Throws FatalError unless
// those lines name every entry exactly once, and nothing else.
std::string settings_page(std::string_view outline, std::map<std::string, SettingTable::Entry> entries);
// Returns the page for all settings, from settings.md.in. docs/settings.md is a copy of it.
std::string settings_page();

// The outlines in this folder, by name.
const std::map<std::string, std::string_view>& reference_files();

}  // namespace freshet
