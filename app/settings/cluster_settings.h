#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

// docs/settings.md describes each field.
struct ClusterSettings {
  std::size_t shards = 0;  // 0: no cluster.
  std::string name = "cluster";
  std::string instance;
  Time session = 6 * kSecond;

  void bind(SettingTable& table);
};

}  // namespace freshet
