#pragma once

#include "engine/models/trending/trending.h"

namespace freshet {

// Anybody can make up ids with one event each. Real newcomers choose roughly what established users do, so an item's
// votes of all users are trusted only up to a multiple of what its established votes would lead one to expect.
class FloodGuard {
 public:
  explicit FloodGuard(const Trending& trending);
  // From 0 to 1, of the item's votes in the count that makes the trending list.
  float trusted_share(ItemId item) const;

 private:
  const Trending& trending_;
  const std::size_t count_;
  double votes_per_established_ = 0;  // 0 while too few established users have chosen to tell.
  double allowance_ = 0;              // So many votes are trusted for any item.
};

}  // namespace freshet
