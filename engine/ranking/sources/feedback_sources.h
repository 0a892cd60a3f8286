#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// For a subject without cells: what is trending among all users.
class FirstVisitSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

// What the users who share the subject's context have lately chosen most.
class ContextLeaderSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

// For a scenario that gets impressions: the items that are clicked most for their places, and some that are untried.
class ClickSource final : public CandidateSource {
 public:
  bool needs_history() const override { return false; }
  void propose(Evidence& evidence, Candidates& candidates) override;
};

}  // namespace freshet
