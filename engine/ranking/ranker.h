#pragma once

#include "engine/ranking/feature_schema.h"
#include "engine/ranking/feature_table.h"
#include "engine/ranking/replay_buffer.h"
#include "engine/store/tables.h"

namespace freshet {

// A small network that scores candidates by their features. It is trained online, with a softmax over the candidates of
// each choice. Its linear part starts from hand-set weights. Its one hidden layer starts with zero output, and learns
// how features interact.
class Ranker {
 public:
  static constexpr std::size_t kHidden = 48;
  static constexpr float kUsualRate = 0.12F;

  struct Tags {
    TableTag weights = TableTag::kRanker, examples = TableTag::kRankerExamples;
  };

  Ranker(Tables& tables, FeatureSchema schema) : Ranker(tables, std::move(schema), Tags()) {}
  Ranker(Tables& tables, FeatureSchema schema, Tags tags, float rate = kUsualRate);

  // Computes each candidate's probability of being chosen, followed by padding. There must be at least one candidate.
  // Any thread may call this while the owner changes nothing.
  void find_probabilities(const FeatureTable& candidates, std::vector<float>& probabilities) const;
  // Takes a gradient step on this example, and at first another on an example from the replay buffer.
  void learn(const FeatureTable& candidates, std::size_t chosen);
  // Between these two calls, a background job may call `learn`. If `lend` returns false, it may not.
  bool lend() { return past_.lend(); }
  void take_back() { past_.take_back(); }
  void copy_from(const Ranker& other);
  std::uint64_t steps() const { return steps_; }
  // The record starts with the number of steps, and stores each feature's weights under its name. On reading, a feature
  // that is missing from the record gets zero weights, and one that is missing from the schema is dropped.
  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  // The layout is: the hidden layer's weights for each feature, then its output weights, then the linear weights.
  using Weights = std::vector<float>;

  std::size_t output_at() const { return width_ * kHidden; }
  std::size_t linear_at() const { return output_at() + kHidden; }
  std::array<Weights*, 3> parts() { return {&weights_, &averaged_, &squared_gradients_}; }
  template <class V>
  void step(const FeatureTable& candidates, std::size_t chosen);
  void zero_weights(std::size_t units);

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
