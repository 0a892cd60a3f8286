#pragma once

#include <span>

#include "engine/base/aligned.h"
#include "engine/models/ncf/shape.h"
#include "engine/store/bytes.h"

namespace freshet::neural {

// Weights are clipped to this magnitude, so that no learning rate or input can make them overflow.
inline constexpr float kWeightLimit = 16;

// Users learn at this multiple of the rate, because a user's row takes only one step for a whole group of samples, and
// because tastes change faster than items do.
inline constexpr float kUserRateScale = 2;

// Applies gradient steps to the row of a user or an item. The optimiser's state is stored in the row itself.
class RowOptimizer {
 public:
  RowOptimizer(const NcfSettings& settings, const Shape& shape);

  static std::size_t state_size(NcfOptimizer kind, std::size_t weights);

  // Updates rows[n] with the nth gradient, which is a sum over `samples` samples. `rate_scale` multiplies the rate.
  void step(std::span<float* const> rows, const float* gradients, std::size_t samples, float rate_scale) const;

  // A fast path for MF with the pointwise loss and AdaGrad, when the factors are a multiple of kWide. It does the work
  // of Network::differentiate and `step` for one user's samples without storing the gradients. The first items are the
  // positives, one for each confidence.
  void step_factors(float* user, std::span<float* const> items, std::span<const float> confidences, bool moves_items,
                    float rate_scale, AlignedFloats& scratch) const;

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

  void step(std::span<float> weights, std::span<const float> gradients, float rate_scale);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);

 private:
  float rate_, steps_ = 0;
  std::vector<float> means_, squares_;
};

}  // namespace freshet::neural
