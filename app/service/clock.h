#pragma once

#include "engine/base/types.h"

namespace freshet {

// The service's only source of time, so that a simulation can replace it. Any thread may call it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time wall() const = 0;
  // A monotonic time, which is never negative.
  virtual Time steady() const = 0;
};

}  // namespace freshet
