#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

struct InputSettings {
  void bind(SettingTable& /*table*/) {}
};

}  // namespace freshet
