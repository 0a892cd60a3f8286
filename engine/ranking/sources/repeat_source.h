#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The seeds themselves, where `recommend.repeat_after` lets seen items return.
class RepeatSource final : public CandidateSource {
 public:
  explicit RepeatSource(FeatureSchema& schema);

  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::size_t seen_before_;
};

}  // namespace freshet
