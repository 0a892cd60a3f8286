#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// How each candidate's ratings stand beside the mean of all, and beside those of the seeds.
class RatingSource final : public CandidateSource {
 public:
  explicit RatingSource(FeatureSchema& schema);

  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::size_t mean_rating_, rating_gap_, seed_rating_, own_rating_;
};

}  // namespace freshet
