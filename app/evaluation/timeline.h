#pragma once

#include <deque>

#include "connectors/common/source.h"

namespace freshet::evaluation {

struct LoggedEvent {
  Event event;
  Time order = kNever;  // The event's time, or the newest before it in the log.
  std::uint64_t record = 0;
  std::uint64_t arrival = 0;
};

// A log in time order; events of one time stay in the order of their rows.
struct Timeline {
  std::deque<LoggedEvent> events;
  std::vector<Event> catalogue, users;  // They come before them all.
  // Older events that were left out. `item` and `user` events never are, since an old one may hold for good.
  std::uint64_t left_out = 0;
  bool cut_by_memory = false;
};

struct TimelineLimits {
  std::size_t events = 0, bytes = 0;  // The catalogue counts among the bytes.
  bool keeps_impressions = false;     // They are most of a log, and not every list depends on them.
  std::string shown_in;               // This scenario's are kept in any case.
};

// Reads the source to its end, and keeps as many of its newest events as the limits allow to be evaluated. `on_record`
// is called after each record.
Timeline read_timeline(Source& source, std::vector<Event> catalogue, const TimelineLimits& limits,
                       const std::function<void()>& on_record = {});

// Whether the two happened at once, so that neither may inform the other.
bool simultaneous(const LoggedEvent& first, const LoggedEvent& second);

}  // namespace freshet::evaluation
