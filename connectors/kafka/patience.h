#pragma once

#include <functional>
#include <string>

#include "engine/base/types.h"

namespace freshet {

struct Awaited {
  std::string what;          // For the operator, after "waiting for".
  bool unreachable = false;  // No broker answers at all, as with a wrong address.
  bool is_routine = false;   // Nothing is wrong: it is a step of a normal start, and ends within seconds.
};

// Called between attempts, to let a moment pass. It ends the waiting by throwing.
using Patience = std::function<void(const Awaited&)>;
// Throws FatalError once attempts have kept failing for so long.
Patience give_up_after(Time span);

}  // namespace freshet
