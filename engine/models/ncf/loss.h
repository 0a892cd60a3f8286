#pragma once

#include "engine/base/wide.h"
#include "engine/models/ncf/mini_batch.h"

namespace freshet::neural {

template <class V>
V logistic(const V& scores) {
  constexpr float kSaturated = 20;  // Keeps gradients and their squares out of the slow denormal range.
  return 1 / (1 + (0 - scores.at_least(-kSaturated).at_most(kSaturated)).exp());
}

// The loss function over a mini-batch's scores. With the contrastive loss, a score is the negative distance.
struct Loss {
  NcfLoss kind;
  float margin;

  // Returns the loss summed over the mini-batch.
  double value(const MiniBatch& batch, const float* scores) const;
  // Writes the loss's derivative (slope) with respect to each score. Both arrays are padded to a multiple of kWide.
  void slopes(const MiniBatch& batch, const float* scores, float* out) const;
};

}  // namespace freshet::neural
