#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Proposes items that are similar to the seeds in title, tags and attributes, even if they have no events.
class ContentSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
