#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

struct KafkaSettings {
  void bind(SettingTable& /*table*/) {}
};

}  // namespace freshet
