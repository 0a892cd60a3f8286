#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Proposes what the sequence model expects after the subject's last items.
class SequenceSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
