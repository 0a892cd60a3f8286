#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// Proposes what is trending among all users, for a subject without cells.
class FirstVisitSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

// Proposes what users with the subject's context values have recently chosen most.
class ContextLeaderSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

// Proposes the items with the highest appeal and some untried ones, for a scenario that receives impressions.
class ClickSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
