#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How each candidate's mean rating compares with the global mean, and with the ratings of the subject's newest items.
class RatingFeatures final : public FeatureExtractor {
 public:
  explicit RatingFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t mean_rating_, rating_gap_, seed_rating_, own_rating_;
};

}  // namespace freshet
