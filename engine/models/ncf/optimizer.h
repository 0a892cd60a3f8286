#pragma once

#include <span>

#include "engine/base/aligned.h"
#include "engine/models/ncf/shape.h"
#include "engine/store/bytes.h"

namespace freshet::neural {

// Every weight stays within this, so that no rate and no input can make one overflow.
inline constexpr float kWeightLimit = 16;

// A user's row takes one step for a whole group of samples, and tastes change faster than items do.
inline constexpr float kUserPace = 2;

// Steps the row of one user or item. Its state is in the row.
class RowOptimizer {
 public:
  RowOptimizer(const NcfSettings& settings, const Shape& shape);

  static std::size_t state_size(NcfOptimizer kind, std::size_t weights);

  // Steps rows[n] against the nth gradient, each the sum over `samples` samples. `pace` scales the rate.
  void step(std::span<float* const> rows, const float* gradients, std::size_t samples, float pace) const;

  // For MF of whole wides, under the pointwise loss and Adagrad: the whole step of one user's samples, of which the
  // first are positives with these confidences. It does what Network::differentiate and `step` do, without storing
  // gradients.
  void step_factors(float* user, std::span<float* const> items, std::span<const float> confidences, bool moves_items,
                    float pace, AlignedFloats& scratch) const;

 private:
  void descend(float* row, const float* gradient, float decay, float rate) const;
  void step_adagrad(std::span<float* const> rows, const float* gradients, float decay, float rate) const;
  void step_adam(float* row, const float* gradient, float decay, float rate) const;

  NcfOptimizer kind_;
  std::size_t bias_at_, gradient_size_;
  float rate_, regularization_;
};

// Adam, for the weights that all users and items share.
class SharedOptimizer {
 public:
  SharedOptimizer(std::size_t size, float rate) : rate_(rate), means_(size), squares_(size) {}

  void step(std::span<float> weights, std::span<const float> gradients, float pace);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  float rate_, steps_ = 0;
  std::vector<float> means_, squares_;
};

}  // namespace freshet::neural
