#pragma once

#include "engine/base/wide.h"
#include "engine/models/ncf/mini_batch.h"

namespace freshet::neural {

template <class V>
V logistic(const V& scores) {
  constexpr float kSaturated = 20;  // Keeps slopes, and their squares, out of the slow denormal range.
  return 1 / (1 + (0 - scores.at_least(-kSaturated).at_most(kSaturated)).exp());
}

// Over a mini-batch's scores. Under the contrastive loss, a score is minus the distance.
struct Loss {
  NcfLoss kind;
  float margin;

  // The sum over the mini-batch.
  double value(const MiniBatch& batch, const float* scores) const;
  // Its derivative by each score. Both arrays are padded to whole wides.
  void slopes(const MiniBatch& batch, const float* scores, float* out) const;
};

}  // namespace freshet::neural
