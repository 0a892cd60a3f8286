#pragma once

#include "engine/base/types.h"

namespace freshet {

// The service's only view of time, so that a simulation can stand in. Any thread may ask.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Time wall() const = 0;
  // Never steps, and is never negative.
  virtual Time steady() const = 0;
};

}  // namespace freshet
