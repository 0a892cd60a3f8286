#pragma once

#include "engine/ranking/link_features.h"

namespace freshet {

// The seeds' neighbours.
class NeighborSource final : public CandidateSource {
 public:
  explicit NeighborSource(FeatureSchema& schema);

  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const LinkFeatures features_;
};

}  // namespace freshet
