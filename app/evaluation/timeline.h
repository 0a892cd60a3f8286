#pragma once

#include <deque>

#include "connectors/source.h"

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
  // Older events that were left out. `item` events never are, since an old one may hide its item for good.
  std::uint64_t left_out = 0;
  bool cut_by_memory = false;
};

// Reads the source to its end, and keeps its newest events: at most `most_events`, and as many as can be evaluated in
// `most_bytes`. `on_record` is called after each record.
Timeline read_timeline(Source& source, std::size_t most_events, std::size_t most_bytes,
                       const std::function<void()>& on_record = {});

// Whether the two happened at once, so that neither may inform the other.
bool simultaneous(const LoggedEvent& first, const LoggedEvent& second);

}  // namespace freshet::evaluation
