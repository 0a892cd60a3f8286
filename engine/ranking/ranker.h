#pragma once

#include <span>

#include "engine/store/tables.h"

namespace freshet {

// A small network that scores candidates by their features, learned online with a softmax over each choice.
// A linear part starts from sensible weights; one hidden layer, which starts silent, learns how features combine.
class Ranker {
 public:
  static constexpr std::size_t kFeatures = 32, kHidden = 24;
  using Features = std::array<float, kFeatures>;

  Ranker(Tables& tables, const Features& starting_weights);

  // For any thread while the owner changes nothing.
  void score(std::span<const Features> candidates, std::span<float> scores) const;
  // The softmax.
  static void to_chances(std::span<float> scores);
  void learn(std::span<const Features> candidates, std::size_t chosen);
  std::uint64_t lessons() const { return lessons_; }
  // The number of lessons comes first.
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  // The hidden layer, its output weights, then the linear part.
  static constexpr std::size_t kWeights = kFeatures * kHidden + kHidden + kFeatures;
  using Weights = std::array<float, kWeights>;

  SingleRecord record_;
  std::uint64_t lessons_ = 0;
  alignas(64) Weights weights_{};
  // Lists are scored with a running average of the weights, which is steadier than the last step.
  alignas(64) Weights averaged_{};
  alignas(64) Weights squared_gradients_{};
};

}  // namespace freshet
