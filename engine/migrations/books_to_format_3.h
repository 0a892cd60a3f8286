#pragma once

#include <vector>

#include "engine/store/store.h"

namespace freshet {

// Migrates orders, impressions, clicks, logins and the report's totals. It drops the running experiments and returns
// their names, because format 2 did not count what their users bought without a click.
std::vector<std::string> books_to_format_3(Store& store);

}  // namespace freshet
