#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// The sequence model's score for each candidate, and how strongly a path of two links from the seeds leads to it.
class SequenceFeatures final : public FeatureExtractor {
 public:
  explicit SequenceFeatures(FeatureSchema& schema);

  void prefetch(Evidence& evidence, std::span<const ItemId> items) const override;
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t shortfall_, share_, fit_, like_last_, best_, second_step_, both_steps_;
};

}  // namespace freshet
