#pragma once

#include "engine/ranking/candidates.h"
#include "engine/ranking/evidence.h"

namespace freshet {

// A retriever: it puts candidates forward for the blend. Each thread has its own of every source, so members can be
// scratch space; no result may depend on an earlier list, or on what other sources have proposed.
class CandidateSource {
 public:
  virtual ~CandidateSource() = default;

  // Whether it has nothing to propose to a subject without cells.
  virtual bool needs_history() const { return true; }
  virtual void propose(Evidence& evidence, Candidates& candidates) = 0;
};

}  // namespace freshet
