#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How well each candidate's embedding fits the subject's, and the seeds'. NCF proposes no candidates, which spares
// a search of the catalogue.
class NcfFeatures final : public FeatureExtractor {
 public:
  explicit NcfFeatures(FeatureSchema& schema);

  void prefetch(Evidence& evidence, std::span<const ItemId> items) const override;
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;

 private:
  const std::array<std::size_t, 3> features_;
  std::vector<ItemId> seed_items_;
  NcfQuery query_;
};

}  // namespace freshet
