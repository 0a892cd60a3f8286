#pragma once

#include <chrono>

#include "engine/base/types.h"

namespace freshet {

inline Time wall_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace freshet
