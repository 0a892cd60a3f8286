#pragma once

#include "engine/models/view.h"
#include "engine/ranking/boosts.h"

namespace freshet {

// The rankings of the whole catalogue, which are the same for everyone. Each call gives the best `count` items that are
// allowed, by their boosted scores, best first. A shorter result is the start of a longer one.
class Fillers {
 public:
  Fillers(const View& view, const Eligibility& eligibility, const Boosts& boosts)
      : view_(view), eligibility_(eligibility), boosts_(boosts) {}

  // Beyond the leaders it looks at every item, or at most `most_scanned`.
  std::vector<Pick> trending(const DecayedCounts& counts, std::size_t count, std::size_t most_scanned) const;
  std::vector<Pick> popular(const Audience& audience, std::size_t count) const;
  // Items that are offered and have no user yet, the latest first.
  std::vector<Pick> unchosen(std::size_t count) const;

 private:
  const View& view_;
  const Eligibility& eligibility_;
  const Boosts& boosts_;
};

}  // namespace freshet
