#pragma once

namespace freshet {

// How long the rounds have taken, and for how much of that time only one thread had work. More cores can shorten only
// the rest.
struct RoundTimes {
  double seconds = 0, serial_seconds = 0;
};

}  // namespace freshet
