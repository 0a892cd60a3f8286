#pragma once

#include "engine/models/ncf/mini_batch.h"

namespace freshet::neural {

// Over a mini-batch's scores. Under the contrastive loss, a score is minus the distance.
struct Loss {
  NcfLoss kind;
  float margin;

  // The sum over the mini-batch.
  double value(const MiniBatch& batch, const float* scores) const;
  // Its derivative by each score. Both arrays are padded to whole lanes.
  void slopes(const MiniBatch& batch, const float* scores, float* out) const;
};

}  // namespace freshet::neural
