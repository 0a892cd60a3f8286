#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// How well each candidate's embedding matches those of the subject and of the seeds. NCF only describes candidates and
// proposes none, which saves a search of the catalogue.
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
