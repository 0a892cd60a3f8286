#pragma once

#include "engine/ranking/click_features.h"

namespace freshet {

// Gives rarely shown items a place in a list, so that early winners do not stay on top for ever. Such an item is scored
// by an upper confidence bound on its appeal. That needs no randomness, so a replay gives the same lists. Each thread
// has its own.
class Exploration {
 public:
  // Raises the scores of the candidates that it chooses to explore. `strength` is the scenario's `explore` setting.
  // `click_values` are the factors by which the scores have already been multiplied.
  void raise(const Feedback& feedback, const ClickFeatures& features, std::span<const ItemId> items,
             std::span<const float> click_values, float strength, std::span<float> scores);
  // Call this after `raise`.
  bool has_raised(std::size_t candidate) const { return std::ranges::count(raised_, candidate) > 0; }
  void clear() { raised_.clear(); }

 private:
  std::vector<std::size_t> best_, raised_;
  std::vector<std::pair<float, std::size_t>> upper_bounds_;
};

}  // namespace freshet
