#include "engine/models/ncf/product.h"

namespace freshet::neural {
namespace {

const float* weigh_user(const float* weights, const float* user, std::size_t size, Workspace& work) {
  float* weighted = at_least(work.weighted_user, size);
  for (std::size_t at = 0; at < size; at += kLanes) lanes(weighted + at) = lanes(weights + at) * lanes(user + at);
  return weighted;
}

float weighted_squared_distance(const float* weights, const float* user, const float* item, std::size_t size) {
  Lanes sum = {};
  for (std::size_t at = 0; at < size; at += kLanes) {
    const Lanes difference = lanes(weights + at) * (lanes(user + at) - lanes(item + at));
    sum += difference * difference;
  }
  return sum_of(sum);
}

}  // namespace

void product_forward(const Shape& shape, const float* weights, const MiniBatch& batch, Workspace& work) {
  vectorised([&] {
    const std::size_t size = shape.tower_at;
    float* out = at_least(work.product, batch.items.size());
    const float* const* items = batch.items.data();
    for (const Group group : batch.groups) {
      if (shape.by_distance) {
        for (std::size_t n = group.first; n < group.end; ++n) {
          out[n] = weighted_squared_distance(weights, group.user, items[n], size);
        }
      } else {
        const float* user = weigh_user(weights, group.user, size, work);
        for (std::size_t n = group.first; n < group.end; ++n) out[n] = dot(user, items[n], size);
      }
    }
  });
}

void product_backward(const Shape& shape, const float* weights, const MiniBatch& batch, Workspace& work,
                      float* weight_gradients) {
  vectorised([&] {
    const std::size_t size = shape.tower_at, stride = shape.gradient_size;
    const float* slopes = work.product_slopes.data();
    const float* const* items = batch.items.data();
    float* item_gradients = work.item_gradients.data();
    float* user_gradient = work.user_gradients.data();
    for (const Group group : batch.groups) {
      for (std::size_t at = 0; at < size; at += kLanes) {
        const Lanes weight = lanes(weights + at), user = lanes(group.user + at);
        Lanes user_sum = {}, weight_sum = {};
        if (shape.by_distance) {
          for (std::size_t n = group.first; n < group.end; ++n) {
            const Lanes difference = user - lanes(items[n] + at), pull = 2 * slopes[n] * weight * difference;
            lanes(item_gradients + n * stride + at) = -weight * pull;
            user_sum += pull;
            weight_sum += pull * difference;
          }
        } else {
          const Lanes weighted = weight * user;
          for (std::size_t n = group.first; n < group.end; ++n) {
            lanes(item_gradients + n * stride + at) = slopes[n] * weighted;
            user_sum += slopes[n] * lanes(items[n] + at);
          }
          weight_sum = user_sum * user;
        }
        lanes(user_gradient + at) = weight * user_sum;
        if (weight_gradients != nullptr) lanes(weight_gradients + at) += weight_sum;
      }
      user_gradient += stride;
    }
  });
}

}  // namespace freshet::neural
