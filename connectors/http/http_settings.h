#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

struct HttpSettings {
  std::string listen = "127.0.0.1:8470";

  void bind(SettingTable& table) { table.add("http.listen", listen); }
};

}  // namespace freshet
