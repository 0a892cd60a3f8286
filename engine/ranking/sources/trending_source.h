#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Proposes the leaders of each decayed count.
class TrendingSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;

 private:
  // Searches the filter's own items, for when the filter rejects most of the leaders.
  void propose_within_filter(Evidence& evidence, Candidates& candidates);

  std::vector<std::pair<std::uint32_t, ItemId>> most_used_;
};

}  // namespace freshet
