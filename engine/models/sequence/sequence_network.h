#pragma once

#include <span>
#include <vector>
#include "engine/base/random.h"
#include "engine/settings.h"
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
  static constexpr std::size_t kContext = 24, kLeading = 4;
  // Farther items teach only the weights of their distance: moving their vectors too takes twice as long, for little.
  static constexpr std::size_t kNearestMoved = 8;
  // Some steps of sampled softmax. The first targets of a batch are its examples', and all serve all as negatives.
  struct Plan {
    struct Example {
      std::uint32_t first, size;  // In `contexts`, newest first.
    };
    struct Target {
      float* row;
      float log_draws;  // Of how often such a batch holds it.
    };
    struct Batch {
      std::uint32_t examples, targets;
    };
    std::vector<Batch> batches;
    std::vector<Example> examples;
    std::vector<float*> contexts;
    std::vector<Target> targets;
    float pace = 1;
  };

  explicit SequenceNetwork(const SequenceSettings& settings);

  std::size_t factors() const { return factors_; }
  std::vector<float> new_row(Random& random) const;
  float bias_of(const float* row) const { return row[factors_]; }
  // From at most kContext rows, newest first.
  void make_query(std::span<const float* const> context, std::vector<float>& query) const;
  void learn(const Plan& plan);

  void write(ByteWriter& out) const;
  // False, with nothing changed, if the record is of another shape.
  bool read(ByteReader& in);

 private:
  // With AdaGrad's sums of squares.
  struct Weights {
    std::vector<float> values, squares, gradient;
    void step(float rate);
  };

  void sum_context(std::span<const float* const> context, float* sum) const;
  void add_hidden(const float* sum, float* units, float* query) const;
  void learn_batch(const Plan& plan, std::span<const Plan::Example> examples, std::span<const Plan::Target> targets);
  void find_errors(const Plan& plan, std::span<const Plan::Example> examples, std::span<const Plan::Target> targets);
  void pass_back_hidden(const float* sum, const float* units, float* slope);
  void step_vector(float* vector, const float* gradient, float& squares, float pace) const;

  const std::size_t factors_, hidden_, lead_at_;
  Weights by_distance_, into_hidden_, from_hidden_;
  std::vector<float> sums_, units_, queries_, lengths_, vectors_, transposed_, errors_, query_slopes_, vector_slopes_,
      gradient_;
};

}  // namespace freshet
