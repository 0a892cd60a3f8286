#pragma once

#include "engine/ranking/feature_table.h"
#include "engine/store/tables.h"

namespace freshet {

// A small network that scores candidates by their features, learned online with a softmax over each choice.
// A linear part starts from sensible weights; one hidden layer, which starts silent, learns how features combine.
class Ranker {
 public:
  static constexpr std::size_t kHidden = 24;

  Ranker(Tables& tables, const FeatureTable::Row& starting_weights);

  // For each of one or more candidates, the chance that it is the one chosen; then some padding. For any thread while
  // the owner changes nothing.
  void find_chances(const FeatureTable& candidates, std::vector<float>& chances) const;
  void learn(const FeatureTable& candidates, std::size_t chosen);
  void copy_from(const Ranker& other);
  std::uint64_t lessons() const { return lessons_; }
  // The number of lessons comes first.
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  // The hidden layer, its output weights, then the linear part.
  static constexpr std::size_t kWeights = FeatureTable::kFeatures * (kHidden + 1) + kHidden;
  using Weights = std::array<float, kWeights>;

  SingleRecord record_;
  std::uint64_t lessons_ = 0;
  alignas(64) Weights weights_{};
  // Lists are scored with a running average of the weights, which is steadier than the last step.
  alignas(64) Weights averaged_{};
  alignas(64) Weights squared_gradients_{};
  std::vector<float> errors_, hidden_;
};

}  // namespace freshet
