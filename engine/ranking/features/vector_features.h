#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How similar each candidate is to the seeds, by the item vectors that the application supplies.
class VectorFeatures final : public FeatureExtractor {
 public:
  explicit VectorFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::array<std::size_t, VectorSimilarity::kMeans> means_;
  const std::size_t share_, best_;
  std::vector<float> reason_strengths_;
};

}  // namespace freshet
