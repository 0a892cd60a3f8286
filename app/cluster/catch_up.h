#pragma once

#include "app/cluster/topic_follower.h"

namespace freshet {

// Tells a starting instance when it is near enough to the cluster to take shards from it, whose lists then stand still
// until it has read the rest. It goes in laps, each to where the cluster stood when the lap began.
class CatchUp {
 public:
  // `own` and `cluster` are places in the input, and `lag` is this instance's.
  bool is_near(const Offsets& own, const Offsets& cluster, std::uint64_t lag, Time now);
  bool has_done_a_lap() const { return has_done_a_lap_; }

 private:
  struct Lap {
    Offsets goal;
    std::uint64_t length = 0;
    Time start = 0;
  };

  std::optional<Lap> lap_;
  bool has_done_a_lap_ = false;
};

}  // namespace freshet
