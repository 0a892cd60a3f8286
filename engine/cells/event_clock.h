#pragma once

#include <optional>

#include "engine/base/types.h"

namespace freshet {

// The clock of event time, which only interactions move. It is stored as its raw bytes.
class EventClock {
 public:
  explicit EventClock(Time start = kNever) : newest_(start), present_(start) {}

  // The time of the newest interaction. The window counts back from it.
  Time newest() const { return newest_; }
  // The time that the models treat as now. It equals `newest`, except that it takes several events to cross a gap of
  // over three days. So one record with a wrong time cannot age everything.
  Time present() const { return present_; }
  // Returns what `present` would be after an interaction at this time. A time beyond such a gap leaves it unchanged.
  Time present_at(std::optional<Time> time) const;
  // Whether an event at this time is late: the statistics already hold so much that came after it that they no longer
  // resemble those of its time.
  bool is_late(Time time) const { return time < watermark_ && time < present_ - kSlack; }

  void note_interaction(Time time);
  // Call it only for an interaction that changed a cell, so that a duplicate does not move the clock.
  void note_change(Time time);

 private:
  static constexpr Time kSlack = 10 * kMinute, kFirstStride = kMinute;

  Time newest_, present_;
  Time stride_ = kFirstStride;
  // `present_` is sampled after every few changes. The watermark is the sample before the last.
  Time watermark_ = kNever, next_watermark_ = kNever;
  std::uint64_t changes_ = 0;
};

}  // namespace freshet
