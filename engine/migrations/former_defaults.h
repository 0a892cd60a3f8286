#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// The first states did not record which settings were given. In those, a value from this list was a default, and must
// not be taken for a choice that the user has since forgotten.
inline SettingValues former_defaults() { return {{"ncf.replay", "12"}}; }

}  // namespace freshet
