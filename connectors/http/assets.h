#pragma once

#include <map>
#include <string>
#include <string_view>

namespace freshet {

// The files of connectors/http/dashboard, as they were at the build, by name.
const std::map<std::string, std::string_view>& dashboard_files();

}  // namespace freshet
