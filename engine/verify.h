#pragma once

#include "engine/parts.h"

namespace freshet {

// Recomputes the sums and the neighbour lists from the cells, and describes where the kept ones differ.
std::vector<std::string> find_differences(EngineParts& parts, const ReportProgress& progress);

}  // namespace freshet
