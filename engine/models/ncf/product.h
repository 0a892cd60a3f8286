#pragma once

#include "engine/models/ncf/mini_batch.h"

// The GMF half of a model. With factors p and q and output weights h it gives Σ h p q, or Σ (h (p − q))² where the
// model ranks by distance. MF is the case where h is all ones.
namespace freshet::neural {

// Fills Workspace::product.
void product_forward(const Shape& shape, const float* weights, const MiniBatch& batch, Workspace& work);
// Backpropagates Workspace::product_slopes. It sets the factors' gradients, and adds to `weight_gradients` unless that
// is null.
void product_backward(const Shape& shape, const float* weights, const MiniBatch& batch, Workspace& work,
                      float* weight_gradients);

}  // namespace freshet::neural
