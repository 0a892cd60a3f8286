#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// Every setting and family, with its default.
std::map<std::string, SettingTable::Entry> all_setting_entries();

// The outline's Markdown, with each line `= NAME: MEANING` as a row of a table. Throws FatalError unless those lines
// name each of the entries once, and nothing else.
std::string settings_page(std::string_view outline, std::map<std::string, SettingTable::Entry> entries);
// Of all settings, from settings.md.in. It is what docs/settings.md holds.
std::string settings_page();

// The outlines in this folder, by name.
const std::map<std::string, std::string_view>& reference_files();

}  // namespace freshet
