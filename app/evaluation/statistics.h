#pragma once

#include <optional>
#include <vector>

#include "app/messages/estimate.h"
#include "engine/base/types.h"

namespace freshet::evaluation {

// A mean with a confidence interval that is clustered by user. One user's values resemble each other, so the users, not
// the values, count as the independent samples. Not thread-safe.
class ClusteredMean {
 public:
  explicit ClusteredMean(std::size_t users) : users_(users) {}

  void add(Id user, double value) {
    users_[user].sum += value;
    ++users_[user].count;
  }

  // The interval misses the true mean with the chance `risk`.
  Estimate estimate(double risk = 0.05) const;

 private:
  struct Total {
    double sum = 0, count = 0;
  };
  std::vector<Total> users_;
};

}  // namespace freshet::evaluation
