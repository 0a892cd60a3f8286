#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// Features that all candidates share: the length of the history, the length of this visit, and the time since the last
// event.
class VisitFeatures final : public FeatureExtractor {
 public:
  explicit VisitFeatures(FeatureSchema& schema);

  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::size_t one_, history_size_, idle_time_, visit_length_;
};

}  // namespace freshet
