#pragma once

#include "app/cluster/offsets.h"

namespace freshet {

// Decides when a starting instance is close enough to the cluster to take over shards. Joining earlier would freeze
// those shards' lists until the instance had read the rest. Progress is measured in passes: a pass ends when the
// instance reaches the offsets that the cluster had when the pass began. Not thread-safe.
class CatchUp {
 public:
  // `own` and `cluster` are positions in the input. `lag` is this instance's lag.
  bool is_near(const Offsets& own, const Offsets& cluster, std::uint64_t lag, Time now);

 private:
  struct Pass {
    Offsets goal;
    std::uint64_t length = 0;
    Time start = 0;
  };

  std::optional<Pass> pass_;
};

}  // namespace freshet
