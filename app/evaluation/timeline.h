#pragma once

#include <deque>

#include "connectors/common/source.h"

namespace freshet::evaluation {

struct LoggedEvent {
  Event event;
  Time order = kNever;  // The sort key: the event's time, or else the newest time before it in the log.
  std::uint64_t record = 0;
  std::uint64_t arrival = 0;
};

// A log in time order; events of one time stay in the order of their rows.
struct Timeline {
  std::deque<LoggedEvent> events;
  std::vector<Event> catalogue, users;  // These are applied before all events.
  // The number of old events that were dropped. `item` and `user` events are never dropped, because an old description
  // may still be current.
  std::uint64_t left_out = 0;
  bool cut_by_memory = false;
};

struct TimelineLimits {
  std::size_t events = 0, bytes = 0;  // The catalogue counts towards `bytes`.
  bool keeps_impressions = false;     // Impressions are most of a log, and not every list depends on them.
  std::string shown_in;               // This scenario's impressions are always kept.
};

// Reads the source to its end, and keeps as many of the newest events as the limits allow. `on_record` is called after
// each record.
Timeline read_timeline(Source& source, std::vector<Event> catalogue, const TimelineLimits& limits,
                       const std::function<void()>& on_record = {});

// Whether the two events happened at once, so that neither may be used to predict the other.
bool simultaneous(const LoggedEvent& first, const LoggedEvent& second);

}  // namespace freshet::evaluation
