#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Proposes the items that most recently got their first established user.
class NewItemSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
