#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// What holds for all of a subject's candidates: how long the history is, how long the visit, and how long ago.
class VisitFeatures final : public FeatureExtractor {
 public:
  explicit VisitFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t one_, history_size_, idle_time_, visit_length_;
};

}  // namespace freshet
