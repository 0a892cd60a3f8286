#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How much more often each candidate is chosen by users who share the subject's context than by others.
class ContextFeatures final : public FeatureExtractor {
 public:
  explicit ContextFeatures(FeatureSchema& schema);
  bool needs_history() const override { return false; }
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t sum_, least_, greatest_;
  ContextCounts::Row row_;
};

}  // namespace freshet
