#pragma once

#include "engine/base/rough.h"
#include "engine/ranking/source.h"

namespace freshet {

// The subject's own items, where those may be listed: the newest, and the most repeated.
class RepeatSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;

 private:
  std::vector<ItemId> items_;
  RoughTop top_;
};

}  // namespace freshet
