#pragma once

#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"
#include "engine/ranking/replay_buffer.h"
#include "engine/store/tables.h"

namespace freshet {

// A small network that scores candidates by their features, learned online with a softmax over each choice.
// A linear part starts from sensible weights; one hidden layer, which starts silent, learns how features combine.
class Ranker {
 public:
  static constexpr std::size_t kHidden = 48;
  static constexpr float kUsualRate = 0.12F;

  struct Tags {
    TableTag weights = TableTag::kRanker, examples = TableTag::kRankerExamples;
  };

  Ranker(Tables& tables, FeatureSchema schema) : Ranker(tables, std::move(schema), Tags()) {}
  Ranker(Tables& tables, FeatureSchema schema, Tags tags, float rate = kUsualRate);

  // For each of one or more candidates, the probability that it is the one chosen; then some padding. For any thread
  // while the owner changes nothing.
  void find_probabilities(const FeatureTable& candidates, std::vector<float>& probabilities) const;
  // From this example, and again from a past one.
  void learn(const FeatureTable& candidates, std::size_t chosen);
  void copy_from(const Ranker& other);
  std::uint64_t steps() const { return steps_; }
  // The number of steps comes first, and each feature's weights go by its name. A feature that the record lacks starts
  // silent, and one that the schema lacks is dropped.
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  // The hidden layer, feature by feature; its output weights; then the linear part.
  using Weights = std::vector<float>;

  std::size_t output_at() const { return width_ * kHidden; }
  std::size_t linear_at() const { return output_at() + kHidden; }
  std::array<Weights*, 3> parts() { return {&weights_, &averaged_, &squared_gradients_}; }
  template <class V>
  void step(const FeatureTable& candidates, std::size_t chosen);
  void silence(std::size_t units);

  const FeatureSchema schema_;
  const std::size_t width_;
  const float rate_;
  SingleRecord record_;
  ReplayBuffer past_;
  FeatureTable replayed_;
  std::uint64_t steps_ = 0;
  Weights weights_;
  // Lists are scored with a running average of the weights, which is steadier than the last step.
  Weights averaged_;
  Weights squared_gradients_;
  std::vector<float> errors_;
  AlignedFloats hidden_, slopes_, gradient_;
};

}  // namespace freshet
