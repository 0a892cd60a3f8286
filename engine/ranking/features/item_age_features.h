#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How old each candidate is, and how that compares with the age that the seeds had when they were chosen.
class ItemAgeFeatures final : public FeatureExtractor {
 public:
  explicit ItemAgeFeatures(FeatureSchema& schema);

  bool needs_history() const override { return false; }
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t item_age_, seed_age_, age_gap_, first_vote_gap_;
};

}  // namespace freshet
