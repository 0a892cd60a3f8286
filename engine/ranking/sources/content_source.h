#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Items that are like the seeds in title, tags and attributes, with events or without.
class ContentSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
