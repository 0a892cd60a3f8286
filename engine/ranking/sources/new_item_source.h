#pragma once

#include "engine/ranking/source.h"

namespace freshet {

// The newest items, and how old each candidate is beside the seeds when they were chosen.
class NewItemSource final : public CandidateSource {
 public:
  explicit NewItemSource(FeatureSchema& schema);

  void propose(const ListRequest& request, Candidates& candidates) override;
  void describe(const ListRequest& request, Candidates& candidates, FeatureTable& table) override;

 private:
  const std::size_t item_age_, seed_age_, age_gap_, first_vote_gap_;
};

}  // namespace freshet
