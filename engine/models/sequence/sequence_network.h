#pragma once

#include <span>
#include <vector>

#include "engine/base/aligned.h"
#include "engine/base/random.h"
#include "engine/settings/settings.h"
#include "engine/store/bytes.h"

namespace freshet {

// Predicts the next item from the last few, which are called the context. Each item has a main vector, and a "leading"
// vector that says what the item leads to. The query is the sum of the context's main vectors, with a learned weight
// for each distance and dimension, plus the leading vectors of the newest items. It may then pass through a hidden
// layer. An item's score is the dot product of its main vector with the normalised query, plus its bias.
//
// This class holds the weights that all items share, and the caller supplies the items' rows. Any thread may make const
// calls while no thread is training the network.
class SequenceNetwork {
 public:
  static constexpr std::size_t kLeading = 4, kMostTargets = 304;

  // One step of sampled softmax. The first targets are the examples' true next items, in order, and the rest are
  // sampled. Every target also serves as a negative for the other examples.
  struct Batch {
    struct Example {
      std::uint32_t first, size;  // A range of `contexts`, newest item first.
    };
    struct Target {
      float* row;
      float draws;  // How often the item is expected to appear in a batch, for the logQ correction.
    };
    std::vector<Example> examples;
    std::vector<float*> contexts;
    std::vector<Target> targets;
    float rate_scale = 1;

    std::span<float* const> context_of(Example example) const { return {&contexts[example.first], example.size}; }
  };

  explicit SequenceNetwork(const SequenceSettings& settings);

  std::size_t factors() const { return factors_; }
  // Only this many of the newest context items have their vectors trained. Older ones train only the weights for their
  // distance, since training their vectors too would double the time for little gain.
  std::size_t trained_context_size() const { return std::max(kLeading, context_ / 5); }
  // Returns the offset of the leading vector in a row. The main vector is at offset 0.
  std::size_t lead_at() const { return lead_at_; }
  AlignedFloats new_row(Random& random) const;
  float bias_of(const float* row) const { return row[factors_]; }
  // `context` holds at most `sequence.context` rows, newest first.
  void make_query(std::span<const float* const> context, std::vector<float>& query) const;
  void learn(const Batch& batch);
  // Copies the weights that `make_query` needs from a network of the same shape.
  void copy_weights(const SequenceNetwork& other);

  void write(ByteWriter& out) const;
  // Returns false and changes nothing if the record has another shape.
  bool read(ByteReader& in);

 private:
  // A block of weights, with its gradient and AdaGrad's sums of squares.
  struct Weights {
    AlignedFloats values, squares, gradient;
    void step(float rate);
  };

  // The numeric kernels, compiled for one SIMD type and one type of vector length.
  template <class V, class Size>
  struct Kernels;

  const std::size_t factors_, hidden_, context_, lead_at_;
  Weights by_distance_, into_hidden_, from_hidden_;  // The last two have a row for each input.
  AlignedFloats sums_, units_, queries_, lengths_, vectors_, transposed_, errors_, query_slopes_, vector_slopes_,
      unit_slopes_;
};

}  // namespace freshet
