#pragma once

#include <string_view>

namespace freshet {

// A file of connectors/http/dashboard, as it was at the build; empty if there is none of that name.
std::string_view dashboard_file(std::string_view name);

}  // namespace freshet
