#pragma once

#include "engine/models/view.h"
#include "engine/ranking/boosts.h"

namespace freshet {

// The rankings of the whole catalogue that are not personalised. They also fill up lists that a model leaves short.
// Each call returns the best `count` allowed items by boosted score, best first. A shorter result is always a prefix of
// a longer one.
class GlobalRankings {
 public:
  GlobalRankings(const View& view, const Eligibility& eligibility, const Boosts& boosts)
      : view_(view), eligibility_(eligibility), boosts_(boosts) {}

  // If the leaders are not enough, this scans up to `most_scanned` other items.
  std::vector<Pick> trending(const DecayedCounts& counts, std::size_t count, std::size_t most_scanned) const;
  std::vector<Pick> popular(const PopularityCounts& popularity, std::size_t count) const;
  // Returns available items that have no users yet, newest first.
  std::vector<Pick> unchosen(std::size_t count) const;

 private:
  const View& view_;
  const Eligibility& eligibility_;
  const Boosts& boosts_;
};

}  // namespace freshet
