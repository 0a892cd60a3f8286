#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The features of a source that links the seeds to other items: the logarithms of three of the signals' sums, and for
// the second of them, how each candidate stands beside the best one.
class LinkFeatures {
 public:
  struct OfSum {
    std::string_view name;
    Signals::Sum sum;
    float gain, scale, starting_weight;
  };

  LinkFeatures(FeatureSchema& schema, const std::array<OfSum, 3>& sums, std::string_view share, std::string_view best);

  void describe(const Signals& signals, Reason reason, Candidates& candidates, FeatureTable& table) const;

 private:
  const std::array<OfSum, 3> sums_;
  const std::size_t share_, best_;
  std::array<std::size_t, 3> features_{};
};

}  // namespace freshet
