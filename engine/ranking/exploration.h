#pragma once

#include "engine/ranking/click_features.h"

namespace freshet {

// Gives items that have had too few chances a place in a list, so that early winners do not lock in. Such an item
// scores as if it were as good as it may well turn out to be. That takes no randomness, so a replay repeats it. Each
// thread has its own.
class Exploration {
 public:
  // Raises the scores of the candidates that it picks. `strength` is the scenario's `explore`; `worths` are those that
  // the scores have been multiplied by.
  void raise(const Feedback& feedback, const ClickFeatures& features, std::span<const ItemId> items,
             std::span<const float> worths, float strength, std::span<float> scores);
  // After `raise`.
  bool has_raised(std::size_t candidate) const { return std::ranges::count(raised_, candidate) > 0; }
  void clear() { raised_.clear(); }

 private:
  std::vector<std::size_t> best_, raised_;
  std::vector<std::pair<float, std::size_t>> hopes_;
};

}  // namespace freshet
