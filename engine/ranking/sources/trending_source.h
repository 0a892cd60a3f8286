#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The leaders of each decayed count.
class TrendingSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;

 private:
  // Where a filter lets few of the leaders through.
  void propose_within_filter(Evidence& evidence, Candidates& candidates);

  std::vector<std::pair<std::uint32_t, ItemId>> most_used_;
};

}  // namespace freshet
