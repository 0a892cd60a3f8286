#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How popular each candidate is, relative to the leader of each decayed count and relative to the seeds.
class TrendFeatures final : public FeatureExtractor {
 public:
  explicit TrendFeatures(FeatureSchema& schema);

  void prefetch(Evidence& evidence, std::span<const ItemId> items) const override;
  bool needs_history() const override { return false; }
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  void describe_seeds(Evidence& evidence, FeatureTable& table) const;

  const std::array<std::size_t, DecayedCounts::kCounts> trends_;
  const std::size_t popularity_gap_, seed_popularity_, seed_burst_;
  std::vector<float> idle_minutes_;
};

}  // namespace freshet
