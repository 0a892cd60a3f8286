#pragma once

#include <string>

#include "engine/base/types.h"

namespace freshet {

// What every command says of EngineStats::too_old.
std::string too_old_warning(std::uint64_t events, Time window);

}  // namespace freshet
