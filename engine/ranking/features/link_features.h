#pragma once

#include "engine/ranking/feature_extractor.h"

namespace freshet {

// The logarithms of some sums over the seeds' links. The main sum is also given relative to the best candidate's.
template <class Sums>
class LinkFeatures : public FeatureExtractor {
 protected:
  // The feature is scale * log2(1 + gain * sum).
  struct OfSum {
    std::string_view name;
    typename Sums::Sum sum;
    float gain, scale, starting_weight = 0;
  };
  struct Main {
    typename Sums::Sum sum;
    Reason reason;
    std::string_view share, best;
  };

  LinkFeatures(FeatureSchema& schema, std::vector<OfSum> sums, const Main& main);
  // `sums_of` returns an item's Sums.
  void describe_sums(std::span<const ItemId> items, const auto& sums_of, FeatureTable& table) const;

 private:
  const std::vector<OfSum> sums_;
  const Reason reason_;
  const std::size_t main_, share_, best_;  // `main_` is an index into `sums_`, and the other two are feature indexes.
  std::vector<std::size_t> features_;
};

// How often each candidate is chosen after the seeds, before them and near them.
class TransitionFeatures final : public LinkFeatures<TransitionSums> {
 public:
  explicit TransitionFeatures(FeatureSchema& schema);
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;
};

// How similar each candidate is to the seeds.
class NeighborFeatures final : public LinkFeatures<NeighborSums> {
 public:
  explicit NeighborFeatures(FeatureSchema& schema);
  void describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) override;
};

}  // namespace freshet
