#include "engine/models/ncf/tower.h"

// GCC 12 warns wrongly inside Eigen's matrix-vector kernels.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#pragma GCC diagnostic pop

namespace freshet::neural {
namespace {

using Eigen::Index;
using MatrixView = Eigen::Map<Eigen::MatrixXf>;
using ConstMatrixView = Eigen::Map<const Eigen::MatrixXf>;
using VectorView = Eigen::Map<Eigen::VectorXf>;
using ConstVectorView = Eigen::Map<const Eigen::VectorXf>;

// Far beyond what training reaches. With the limit on weights, it keeps every sum and its square finite.
constexpr float kSignalLimit = 1e4F;

MatrixView matrix_in(AlignedFloats& buffer, Index rows, Index columns) {
  return {at_least(buffer, static_cast<std::size_t>(rows * columns)), rows, columns};
}

}  // namespace

Tower::Tower(const Shape& shape) : shape_(shape) {
  if (!shape.has_tower()) return;
  const auto take = [this](std::size_t size) {
    return std::exchange(weight_count_, weight_count_ + whole_lanes(size));
  };
  for (std::size_t layer = 1; layer < shape.layers.size(); ++layer) {
    const std::size_t inputs = layer == 1 ? shape.tower_inputs : shape.layers[layer - 1], outputs = shape.layers[layer];
    layers_.push_back({static_cast<Index>(inputs), static_cast<Index>(outputs), take(inputs * outputs), take(outputs)});
  }
  if (shape.by_distance) return;
  user_weights_at_ = take(shape.tower_inputs * shape.layers[1]);
  output_weights_at_ = take(shape.layers.back());
}

void Tower::randomize(float* weights, Random& random) const {
  const auto fill = [&](std::size_t first, Index inputs, Index outputs) {
    const double bound = std::sqrt(6 / static_cast<double>(inputs + outputs));
    for (float& weight : VectorView(weights + first, inputs * outputs)) {
      weight = static_cast<float>((2 * random.unit() - 1) * bound);
    }
  };
  for (const Layer& layer : layers_) fill(layer.weights_at, layer.inputs, layer.outputs);
  if (layers_.empty() || shape_.by_distance) return;
  fill(user_weights_at_, layers_[0].inputs, layers_[0].outputs);
  fill(output_weights_at_, layers_.back().outputs, 1);
}

void Tower::gather(const MiniBatch& batch, Workspace& work) const {
  work.activations.resize(layers_.size() + 1);
  const std::size_t size = shape_.tower_inputs;
  float* column = at_least(work.activations[0], size * (batch.items.size() + batch.groups.size()));
  for (const float* item : batch.items) column = std::copy_n(item + shape_.tower_at, size, column);
  for (const Group& group : batch.groups) column = std::copy_n(group.user + shape_.tower_at, size, column);
}

void Tower::forward(const float* weights, const MiniBatch& batch, Workspace& work) const {
  gather(batch, work);
  const Index samples = std::ssize(batch.items), groups = std::ssize(batch.groups);
  const Index columns = shape_.by_distance ? samples + groups : samples;
  for (std::size_t depth = 0; depth < layers_.size(); ++depth) {
    const Layer& layer = layers_[depth];
    const MatrixView below = matrix_in(work.activations[depth], layer.inputs, samples + groups);
    MatrixView above = matrix_in(work.activations[depth + 1], layer.outputs, samples + groups);
    auto out = above.leftCols(columns);
    out.colwise() = ConstVectorView(weights + layer.biases_at, layer.outputs);
    out.noalias() += ConstMatrixView(weights + layer.weights_at, layer.outputs, layer.inputs) * below.leftCols(columns);
    if (joins_user(depth)) {
      above.rightCols(groups).noalias() =
          ConstMatrixView(weights + user_weights_at_, layer.outputs, layer.inputs) * below.rightCols(groups);
      for (Index user = samples; const Group& group : batch.groups) {
        out.middleCols(group.first, group.end - group.first).colwise() += above.col(user++);
      }
    }
    VectorView signals(above.data(), layer.outputs * columns);
    signals = signals.cwiseMax(is_linear(depth) ? -kSignalLimit : 0.0F).cwiseMin(kSignalLimit);
  }

  const MatrixView top = matrix_in(work.activations.back(), layers_.back().outputs, samples + groups);
  const ConstVectorView output_weights(weights + output_weights_at_, top.rows());
  float* out = at_least(work.tower, batch.items.size());
  for (Index user = samples; const Group& group : batch.groups) {
    for (Index n = group.first; n < group.end; ++n) {
      out[n] = shape_.by_distance ? (top.col(n) - top.col(user)).squaredNorm() : top.col(n).dot(output_weights);
    }
    ++user;
  }
}

void Tower::output_backward(const float* weights, const MiniBatch& batch, Workspace& work,
                            float* weight_gradients) const {
  const Index samples = std::ssize(batch.items), all = samples + std::ssize(batch.groups);
  const MatrixView top = matrix_in(work.activations.back(), layers_.back().outputs, all);
  MatrixView slopes = matrix_in(work.slopes_above, top.rows(), all);
  const ConstVectorView output_weights(weights + output_weights_at_, top.rows());
  for (Index user = samples; const Group& group : batch.groups) {
    slopes.col(user).setZero();
    for (Index n = group.first; n < group.end; ++n) {
      const float slope = work.tower_slopes[n];
      if (shape_.by_distance) {
        slopes.col(n) = 2 * slope * (top.col(n) - top.col(user));
        slopes.col(user) -= slopes.col(n);
      } else {
        slopes.col(n) = slope * output_weights;
        if (weight_gradients != nullptr)
          VectorView(weight_gradients + output_weights_at_, top.rows()) += slope * top.col(n);
      }
    }
    ++user;
  }
}

void Tower::backward(const float* weights, const MiniBatch& batch, Workspace& work, float* weight_gradients) const {
  output_backward(weights, batch, work, weight_gradients);
  const Index samples = std::ssize(batch.items), groups = std::ssize(batch.groups);
  const Index columns = shape_.by_distance ? samples + groups : samples;
  for (std::size_t depth = layers_.size(); depth-- > 0;) {
    const Layer& layer = layers_[depth];
    MatrixView above = matrix_in(work.slopes_above, layer.outputs, samples + groups);
    MatrixView below = matrix_in(work.slopes_below, layer.inputs, samples + groups);
    const MatrixView inputs = matrix_in(work.activations[depth], layer.inputs, samples + groups);
    const float* outputs = work.activations[depth + 1].data();
    const float closed = is_linear(depth) ? -kSignalLimit : 0;
    for (Index at = 0; at < layer.outputs * columns; ++at) {
      const float slope = std::min(std::max(above.data()[at], -kSignalLimit), kSignalLimit);
      above.data()[at] = outputs[at] > closed ? slope : 0;
    }

    const auto pass_down = [&](std::size_t weights_at, Index first, Index count) {
      below.middleCols(first, count).noalias() =
          ConstMatrixView(weights + weights_at, layer.outputs, layer.inputs).transpose() *
          above.middleCols(first, count);
      if (weight_gradients == nullptr) return;
      MatrixView(weight_gradients + weights_at, layer.outputs, layer.inputs).noalias() +=
          above.middleCols(first, count) * inputs.middleCols(first, count).transpose();
    };
    pass_down(layer.weights_at, 0, columns);
    if (weight_gradients != nullptr) {
      VectorView(weight_gradients + layer.biases_at, layer.outputs) += above.leftCols(columns).rowwise().sum();
    }
    if (joins_user(depth)) {
      for (Index user = samples; const Group& group : batch.groups) {
        above.col(user).setZero();
        for (Index n = group.first; n < group.end; ++n) above.col(user) += above.col(n);
        ++user;
      }
      pass_down(user_weights_at_, samples, groups);
    }
    std::swap(work.slopes_above, work.slopes_below);
  }
  scatter(batch, work);
}

void Tower::scatter(const MiniBatch& batch, Workspace& work) const {
  const float* column = work.slopes_above.data();
  const auto copy_out = [&](AlignedFloats& gradients, std::size_t count) {
    for (std::size_t n = 0; n < count; ++n, column += shape_.tower_inputs) {
      std::copy_n(column, shape_.tower_inputs, gradients.data() + n * shape_.gradient_size + shape_.tower_at);
    }
  };
  copy_out(work.item_gradients, batch.items.size());
  copy_out(work.user_gradients, batch.groups.size());
}

}  // namespace freshet::neural
