#include "engine/models/ncf/network.h"

#include <cmath>

#include "engine/models/ncf/product.h"

namespace freshet::neural {

Network::Network(const Shape& shape, Loss loss, Random& random)
    : shape_(shape), loss_(loss), tower_(shape), weights_(shape.tower_at + tower_.weight_count()) {
  std::fill_n(weights_.data(), shape.factors, 1.0F);
  tower_.randomize(weights_.data() + shape.tower_at, random);
}

void Network::forward(const MiniBatch& batch, Workspace& work) const {
  product_forward(shape_, weights_.data(), batch, work);
  if (shape_.has_tower()) tower_.forward(weights_.data() + shape_.tower_at, batch, work);
}

void Network::combine(const MiniBatch& batch, Workspace& work, float product_share, float tower_share) const {
  const std::size_t size = batch.items.size(), bias_at = shape_.bias_at;
  float* scores = at_least(work.scores, whole_wides(size));
  for (std::size_t n = 0; n < size; ++n) scores[n] = product_share * work.product[n];
  if (shape_.has_tower()) {
    for (std::size_t n = 0; n < size; ++n) scores[n] += tower_share * work.tower[n];
  }
  if (shape_.by_distance) {
    constexpr float kNearest = 1e-6F;  // The derivative of a square root is infinite at 0.
    for (std::size_t n = 0; n < size; ++n) scores[n] = -std::sqrt(scores[n] + kNearest);
    return;
  }
  for (const Group group : batch.groups) {
    const float user_bias = group.user[bias_at];
    for (std::size_t n = group.first; n < group.end; ++n) scores[n] += user_bias + batch.items[n][bias_at];
  }
}

const float* Network::score(const MiniBatch& batch, Workspace& work) const {
  forward(batch, work);
  combine(batch, work, 1, 1);
  return work.scores.data();
}

// Padding is never written, so it stays zero.
void Network::clear_gradients(const MiniBatch& batch, Workspace& work) const {
  const auto clear_biases = [this](AlignedFloats& buffer, std::size_t count) {
    const std::size_t stride = shape_.gradient_size;
    float* biases = at_least(buffer, count * stride) + shape_.bias_at;
    for (std::size_t n = 0; n < count; ++n) biases[n * stride] = 0;
  };
  const std::size_t size = batch.items.size();
  clear_biases(work.item_gradients, size);
  clear_biases(work.user_gradients, batch.groups.size());
  std::fill_n(at_least(work.product_slopes, size), size, 0.0F);
  if (shape_.has_tower()) std::fill_n(at_least(work.tower_slopes, size), size, 0.0F);
}

double Network::add_slopes(const MiniBatch& batch, Workspace& work, float product_share, float tower_share,
                           bool loss) const {
  combine(batch, work, product_share, tower_share);
  const std::size_t size = batch.items.size(), stride = shape_.gradient_size;
  const float* scores = work.scores.data();
  float* slopes = at_least(work.score_slopes, whole_wides(size));
  loss_.slopes(batch, scores, slopes);
  if (shape_.by_distance) {
    for (std::size_t n = 0; n < size; ++n) slopes[n] /= 2 * scores[n];
  } else {
    float* item_biases = work.item_gradients.data() + shape_.bias_at;
    for (std::size_t user_bias = shape_.bias_at; const Group group : batch.groups) {
      float sum = 0;
      for (std::size_t n = group.first; n < group.end; ++n) {
        item_biases[n * stride] += slopes[n];
        sum += slopes[n];
      }
      work.user_gradients[user_bias] += sum;
      user_bias += stride;
    }
  }
  for (std::size_t n = 0; n < size; ++n) work.product_slopes[n] += product_share * slopes[n];
  if (shape_.has_tower()) {
    for (std::size_t n = 0; n < size; ++n) work.tower_slopes[n] += tower_share * slopes[n];
  }
  return loss ? loss_.value(batch, scores) : 0;
}

void Network::backward(const MiniBatch& batch, Workspace& work, bool shared_gradients) const {
  float *output_gradients = nullptr, *tower_gradients = nullptr;
  if (shared_gradients) {
    work.shared_gradients.assign(weights_.size() - first_learned(), 0);
    if (shape_.weighs_factors) output_gradients = work.shared_gradients.data();
    tower_gradients = work.shared_gradients.data() + (shape_.tower_at - first_learned());
  }
  product_backward(shape_, weights_.data(), batch, work, output_gradients);
  if (shape_.has_tower()) tower_.backward(weights_.data() + shape_.tower_at, batch, work, tower_gradients);
}

double Network::differentiate(const MiniBatch& batch, Workspace& work, GradientOptions options) const {
  forward(batch, work);
  clear_gradients(batch, work);
  double loss = 0;
  if (options.halves_apart) {
    loss += add_slopes(batch, work, 2, 0, options.loss);
    loss += add_slopes(batch, work, 0, 2, options.loss);
  } else {
    loss = add_slopes(batch, work, 1, 1, options.loss);
  }
  backward(batch, work, options.shared_gradients);
  return loss;
}

void Network::differentiate_scores(const MiniBatch& batch, Workspace& work) const {
  forward(batch, work);
  clear_gradients(batch, work);
  for (std::size_t n = 0; n < batch.items.size(); ++n) {
    work.product_slopes[n] = work.item_gradients[n * shape_.gradient_size + shape_.bias_at] = 1;
    if (shape_.has_tower()) work.tower_slopes[n] = 1;
  }
  backward(batch, work, false);
}

}  // namespace freshet::neural
