#pragma once

#include "app/cluster/offsets.h"

namespace freshet {

// Tells a starting instance when it is near enough to the cluster to take shards from it, whose lists then stand still
// until it has read the rest. It goes in passes, each to where the cluster stood when the pass began. For one
// thread.
class CatchUp {
 public:
  // `own` and `cluster` are places in the input, and `lag` is this instance's.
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
