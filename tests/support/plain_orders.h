#pragma once

#include "engine/events/event.h"

namespace freshet::testing {

struct PlainLine {
  Event purchase;  // With the time of its earliest statement.
  double units_left = 0, worth_left = 0;
};

// The lines of one user's orders, from their events in order of time.
std::vector<PlainLine> plain_lines(const std::vector<Event>& events, bool has_window);

// Gives each event to the user who owns it in the end, and leaves out those that are erased.
std::vector<Event> with_owners(const std::vector<Event>& events, Time window);

}  // namespace freshet::testing
