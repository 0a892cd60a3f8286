#pragma once

#include <cmath>

#include "engine/cells/cell.h"

namespace freshet {

// Each seed weighs this much relative to the next newer one. Fast decay (`now`) follows the current visit, and slow
// decay (`lately`) follows the user's taste.
struct SeedMemory {
  float now, lately;
};
inline constexpr SeedMemory kNeighborMemory{0.7F, 0.95F}, kTransitionMemory{0.8F, 0.93F};

// These priors are added to a seed's totals, so that a few transitions or users are not mistaken for a pattern.
inline constexpr float kPriorAfters = 400, kPriorNexts = 100, kPriorSeedUsers = 10, kPriorSeedUsersUnderRoot = 3;

// Returns a seed's damped weight. A cart says more than a view, but less than the ratio of their event weights
// suggests.
inline float strength_of(const Cell& seed) {
  constexpr Hundredths kView = 100;
  constexpr float kDamping = 0.3F;
  return seed.rated() || seed.value == kView ? 1 : std::pow(static_cast<float>(seed.value) / kView, kDamping);
}

}  // namespace freshet
