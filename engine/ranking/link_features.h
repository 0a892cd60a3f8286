#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The features of a source that links the seeds to other items: the logarithms of some of the signals' sums, and for
// the second of them, how each candidate stands beside the best one.
class LinkFeatures {
 public:
  struct OfSum {
    std::string_view name;
    Signals::Sum sum;
    float gain, scale, starting_weight;
  };

  LinkFeatures(FeatureSchema& schema, std::vector<OfSum> sums, std::string_view share, std::string_view best);

  void describe(const Signals& signals, Reason reason, Candidates& candidates, FeatureTable& table) const;

 private:
  const std::vector<OfSum> sums_;
  const std::size_t share_, best_;
  std::vector<std::size_t> features_;
};

}  // namespace freshet
