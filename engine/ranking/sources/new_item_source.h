#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The items that last got a first user.
class NewItemSource final : public CandidateSource {
 public:
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
