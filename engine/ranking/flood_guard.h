#pragma once

#include "engine/models/trending/trending.h"

namespace freshet {

// Protects the trending list from floods of made-up user ids with one event each. Real new users choose roughly what
// established users do. So an item's votes are trusted only up to a multiple of what its votes from established users
// predict.
class FloodGuard {
 public:
  explicit FloodGuard(const Trending& trending);
  // Returns the share of the item's votes that is trusted, from 0 to 1, at the trending list's half-life.
  float trusted_share(ItemId item) const;

 private:
  const Trending& trending_;
  const std::size_t count_;
  double votes_per_established_ = 0;  // This is 0 until enough items have votes from established users.
  double allowance_ = 0;              // This many votes are trusted for any item.
};

}  // namespace freshet
