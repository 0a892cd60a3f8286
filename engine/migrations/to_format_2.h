#pragma once

#include "engine/base/setting_table.h"
#include "engine/store/store.h"

namespace freshet {

void settings_to_format_2(SettingValues& settings);
// All but the items.
void tables_to_format_2(Store& store);

}  // namespace freshet
