#pragma once

#include "engine/ranking/link_features.h"

namespace freshet {

// What others chose soon after the seeds.
class TransitionSource final : public CandidateSource {
 public:
  explicit TransitionSource(FeatureSchema& schema);

  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const LinkFeatures features_;
};

}  // namespace freshet
