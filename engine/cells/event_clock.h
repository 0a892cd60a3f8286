#pragma once

#include <optional>

#include "engine/base/types.h"

namespace freshet {

// The log's own time, which only interactions move. It is stored as its bytes.
class EventClock {
 public:
  explicit EventClock(Time start = kNever) : newest_(start), present_(start) {}

  // Of the newest interaction. The window counts back from it.
  Time newest() const { return newest_; }
  // What the models take for now. It is `newest`, except that a pause of over three days takes several events to
  // cross, so that no single record can age everything.
  Time present() const { return present_; }
  // What `present` becomes with an interaction of this time, unless that comes after a pause.
  Time present_at(std::optional<Time> time) const;
  // Whether the statistics hold so much that came after this time that no list made then would have looked alike.
  bool is_late(Time time) const { return time < watermark_ && time < present_ - kSlack; }

  void note_interaction(Time time);
  // For one that changed a cell, so that a duplicate changes nothing.
  void note_change(Time time);

 private:
  static constexpr Time kSlack = 10 * kMinute, kFirstStride = kMinute;

  Time newest_, present_;
  Time stride_ = kFirstStride;
  // The present as it stood at the last two multiples of a number of changes.
  Time watermark_ = kNever, next_watermark_ = kNever;
  std::uint64_t changes_ = 0;
};

}  // namespace freshet
