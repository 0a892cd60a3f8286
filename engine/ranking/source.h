#pragma once

#include "engine/ranking/candidates.h"
#include "engine/ranking/evidence.h"

namespace freshet {

// A retriever, which proposes candidates for the blend. Each thread has its own instance, so members can be scratch
// space. No result may depend on an earlier list, or on what other sources have proposed.
class CandidateSource {
 public:
  virtual ~CandidateSource() = default;

  // If this returns true, the source is skipped for a subject without cells.
  virtual bool needs_history() const { return true; }
  virtual void propose(Evidence& evidence, Candidates& candidates) = 0;
};

}  // namespace freshet
