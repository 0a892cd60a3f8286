#pragma once

#include <map>
#include <string>
#include <string_view>

namespace freshet {

// The settings files in this folder, by name.
const std::map<std::string, std::string_view>& preset_files();

}  // namespace freshet
