#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/source.h"

namespace freshet {

// Proposes the subject's newest and most repeated items, if they may be recommended again.
class RepeatSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;

 private:
  std::vector<ItemId> items_;
  RoughTop top_;
};

}  // namespace freshet
