#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/source.h"

namespace freshet {

// Proposes the items that the seeds link to most strongly.
class LinkSource : public CandidateSource {
 protected:
  // Proposes about `count` items with the highest values of the sum `strength`.
  template <class Sums>
  void propose_strongest(Evidence& evidence, typename Sums::Sum strength, std::size_t count, Reason reason,
                         Candidates& candidates);

 private:
  RoughTop top_;
  std::vector<ItemId> items_;
};

// Proposes what other users chose soon after the seeds.
class TransitionSource final : public LinkSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

// Proposes the seeds' neighbours.
class NeighborSource final : public LinkSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
