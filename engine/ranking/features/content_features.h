#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How similar each candidate is to the seeds in title, tags and attributes.
class ContentFeatures final : public FeatureExtractor {
 public:
  explicit ContentFeatures(FeatureSchema& schema);

  void prefetch(Evidence& evidence, std::span<const ItemId> items) const override;
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::array<std::size_t, 8> sums_;
  const std::size_t share_, best_, detail_;
  std::vector<float> reason_strengths_;
};

}  // namespace freshet
