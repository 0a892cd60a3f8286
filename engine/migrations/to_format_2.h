#pragma once

#include "engine/base/setting_table.h"
#include "engine/store/store.h"

namespace freshet {

void settings_to_format_2(SettingValues& settings);
// Converts every table except the items, which migrate_items_to_format_3 reads in either format.
void tables_to_format_2(Store& store);

}  // namespace freshet
