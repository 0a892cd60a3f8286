#pragma once

#include "app/evaluation/findings.h"

namespace freshet::evaluation {

// The least that a measure of next choices may be: one --fail-under.
struct Floor {
  // Reads MEASURE=VALUE, or a bare value for NDCG. Throws UsageError.
  explicit Floor(const std::string& flag);

  // A sentence for each contender that falls short. Baselines do not count.
  std::vector<std::string> shortfalls(const Findings& findings) const;

  std::size_t measure = 0;
  double least = 0;
};

}  // namespace freshet::evaluation
