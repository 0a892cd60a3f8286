#pragma once

#include <span>
#include <vector>

#include "engine/base/aligned.h"
#include "engine/base/random.h"
#include "engine/settings/settings.h"
#include "engine/store/bytes.h"

namespace freshet {

// Predicts the next item from the last few. The query is the sum of their vectors, weighted for each distance and
// dimension, plus a second vector of the newest ones, which says what they lead to. It may pass through a hidden
// layer. An item's score is the product of its vector with the query's direction, plus its bias.
//
// It holds the weights that all items share, and is given the items' rows. Any thread may make const calls while none
// trains it.
class SequenceNetwork {
 public:
  static constexpr std::size_t kLeading = 4, kMostTargets = 288;

  // A step of sampled softmax. The first targets are the examples', and all serve all as negatives.
  struct Batch {
    struct Example {
      std::uint32_t first, size;  // In `contexts`, newest first.
    };
    struct Target {
      float* row;
      float draws;  // How often such a batch holds it.
    };
    std::vector<Example> examples;
    std::vector<float*> contexts;
    std::vector<Target> targets;
    float pace = 1;

    std::span<float* const> context_of(Example example) const { return {&contexts[example.first], example.size}; }
  };

  explicit SequenceNetwork(const SequenceSettings& settings);

  std::size_t factors() const { return factors_; }
  // Farther items teach only the weights of their distance: moving their vectors too takes twice as long, for little.
  std::size_t nearest_moved() const { return std::max(kLeading, context_ / 3); }
  // A row starts with the vector, and ends with the leading vector.
  std::size_t lead_at() const { return lead_at_; }
  AlignedFloats new_row(Random& random) const;
  float bias_of(const float* row) const { return row[factors_]; }
  // From at most `sequence.context` rows, newest first.
  void make_query(std::span<const float* const> context, std::vector<float>& query) const;
  void learn(const Batch& batch);
  // All that `make_query` needs, from one of the same shape.
  void copy_weights(const SequenceNetwork& other);

  void write(ByteWriter& out) const;
  // False, with nothing changed, if the record is of another shape.
  bool read(ByteReader& in);

 private:
  // With AdaGrad's sums of squares.
  struct Weights {
    AlignedFloats values, squares, gradient;
    void step(float rate);
  };

  // The arithmetic, for one kind of Wide and of size.
  template <class V, class Size>
  struct Kernels;

  const std::size_t factors_, hidden_, context_, lead_at_;
  Weights by_distance_, into_hidden_, from_hidden_;  // The last two have a row for each input.
  AlignedFloats sums_, units_, queries_, lengths_, vectors_, transposed_, errors_, query_slopes_, vector_slopes_,
      unit_slopes_;
};

}  // namespace freshet
