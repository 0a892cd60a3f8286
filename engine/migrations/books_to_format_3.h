#pragma once

#include <vector>

#include "engine/store/store.h"

namespace freshet {

// Orders, impressions, clicks, logins and the report. Returns the experiments that were running, which it drops: format
// 2 did not count what their users bought without a click.
std::vector<std::string> books_to_format_3(Store& store);

}  // namespace freshet
