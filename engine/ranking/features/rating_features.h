#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How each candidate's ratings stand beside the mean of all, and beside those of the seeds.
class RatingFeatures final : public FeatureExtractor {
 public:
  explicit RatingFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t mean_rating_, rating_gap_, seed_rating_, own_rating_;
};

}  // namespace freshet
