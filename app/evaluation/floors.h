#pragma once

#include "app/evaluation/findings.h"

namespace freshet::evaluation {

// One --fail-under flag: the lowest acceptable value of a measure of next choices.
struct Floor {
  // Reads MEASURE=VALUE, or a bare value for NDCG. Throws UsageError.
  explicit Floor(const std::string& flag);

  // Returns a message for each contender that is below the floor. Baselines are not checked.
  std::vector<std::string> shortfalls(const Findings& findings) const;

  std::size_t measure = 0;
  double least = 0;
};

}  // namespace freshet::evaluation
