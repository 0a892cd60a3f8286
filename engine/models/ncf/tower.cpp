#include "engine/models/ncf/tower.h"

#include <algorithm>
#include <numeric>

#include "engine/base/matrix_product.h"

namespace freshet::neural {
namespace {

// Activations and their gradients are clipped to this, which normal training never reaches. Together with the limit on
// weights, it keeps every sum and its square finite.
constexpr float kSignalLimit = 1e4F;

void add_multiple(float* to, float scale, const float* from, std::size_t size) {
  for (std::size_t at = 0; at < size; ++at) to[at] += scale * from[at];
}

}  // namespace

Tower::Tower(const Shape& shape) : shape_(shape) {
  if (!shape.has_tower()) return;
  const auto take = [this](std::size_t size) {
    return std::exchange(weight_count_, weight_count_ + whole_lanes(size));
  };
  for (std::size_t layer = 1; layer < shape.layers.size(); ++layer) {
    const std::size_t inputs = layer == 1 ? shape.tower_inputs : shape.layers[layer - 1], outputs = shape.layers[layer];
    layers_.push_back({inputs, outputs, take(inputs * outputs), take(outputs)});
  }
  if (shape.by_distance) return;
  user_weights_at_ = take(shape.tower_inputs * shape.layers[1]);
  output_weights_at_ = take(shape.layers.back());
}

void Tower::randomize(float* weights, Random& random) const {
  const auto fill = [&](std::size_t first, std::size_t inputs, std::size_t outputs) {
    const double bound = std::sqrt(6 / static_cast<double>(inputs + outputs));
    for (float& weight : std::span(weights + first, inputs * outputs)) {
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
  float* row = at_least(work.activations[0], size * (batch.items.size() + batch.groups.size()));
  for (const float* item : batch.items) row = std::copy_n(item + shape_.tower_at, size, row);
  for (const Group& group : batch.groups) row = std::copy_n(group.user + shape_.tower_at, size, row);
}

// A layer's weights have a row for each input.
void Tower::forward(const float* weights, const MiniBatch& batch, Workspace& work) const {
  gather(batch, work);
  const std::size_t samples = batch.items.size(), groups = batch.groups.size();
  const std::size_t rows = shape_.by_distance ? samples + groups : samples;
  for (std::size_t depth = 0; depth < layers_.size(); ++depth) {
    const Layer& layer = layers_[depth];
    const std::size_t width = layer.outputs;
    const float* const below = work.activations[depth].data();
    float* const above = at_least(work.activations[depth + 1], width * (samples + groups));
    for (std::size_t n = 0; n < rows; ++n) std::copy_n(weights + layer.biases_at, width, above + n * width);
    add_product({below, layer.inputs, 1}, weights + layer.weights_at, rows, layer.inputs, width, above);
    if (joins_user(depth)) {
      float* user = above + samples * width;
      std::fill_n(user, groups * width, 0.0F);
      add_product({below + samples * layer.inputs, layer.inputs, 1}, weights + user_weights_at_, groups, layer.inputs,
                  width, user);
      for (const Group& group : batch.groups) {
        for (std::size_t n = group.first; n < group.end; ++n) add_multiple(above + n * width, 1, user, width);
        user += width;
      }
    }
    const float closed = is_linear(depth) ? -kSignalLimit : 0;
    for (float& signal : std::span(above, rows * width)) signal = std::min(std::max(signal, closed), kSignalLimit);
  }

  const std::size_t width = layers_.back().outputs;
  const float *const top = work.activations.back().data(), *user = top + samples * width;
  float* const out = at_least(work.tower, samples);
  const auto squared_gap = [](float left, float right) { return (left - right) * (left - right); };
  for (const Group& group : batch.groups) {
    for (std::size_t n = group.first; n < group.end; ++n) {
      const float* const own = top + n * width;
      out[n] = shape_.by_distance ? std::inner_product(own, own + width, user, 0.0F, std::plus{}, squared_gap)
                                  : std::inner_product(own, own + width, weights + output_weights_at_, 0.0F);
    }
    user += width;
  }
}

void Tower::output_backward(const float* weights, const MiniBatch& batch, Workspace& work,
                            float* weight_gradients) const {
  const std::size_t width = layers_.back().outputs, size = width * (batch.items.size() + batch.groups.size());
  const float* const top = work.activations.back().data();
  float* const slopes = at_least(work.slopes_above, size);
  std::fill_n(slopes, size, 0.0F);
  for (std::size_t user = batch.items.size() * width; const Group& group : batch.groups) {
    for (std::size_t n = group.first; n < group.end; ++n) {
      const float slope = work.tower_slopes[n];
      float* const own = slopes + n * width;
      if (shape_.by_distance) {
        for (std::size_t at = 0; at < width; ++at) own[at] = 2 * slope * (top[n * width + at] - top[user + at]);
        add_multiple(slopes + user, -1, own, width);
      } else {
        add_multiple(own, slope, weights + output_weights_at_, width);
        if (weight_gradients != nullptr)
          add_multiple(weight_gradients + output_weights_at_, slope, top + n * width, width);
      }
    }
    user += width;
  }
}

void Tower::backward(const float* weights, const MiniBatch& batch, Workspace& work, float* weight_gradients) const {
  output_backward(weights, batch, work, weight_gradients);
  const std::size_t samples = batch.items.size(), groups = batch.groups.size();
  const std::size_t rows = shape_.by_distance ? samples + groups : samples;
  for (std::size_t depth = layers_.size(); depth-- > 0;) {
    const Layer& layer = layers_[depth];
    const std::size_t width = layer.outputs;
    float* const above = at_least(work.slopes_above, width * (samples + groups));
    float* const below = at_least(work.slopes_below, layer.inputs * (samples + groups));
    std::fill_n(below, layer.inputs * (samples + groups), 0.0F);
    const float *const inputs = work.activations[depth].data(), *const outputs = work.activations[depth + 1].data();
    const float closed = is_linear(depth) ? -kSignalLimit : 0;
    for (std::size_t at = 0; at < width * rows; ++at) {
      const float slope = std::min(std::max(above[at], -kSignalLimit), kSignalLimit);
      above[at] = outputs[at] > closed ? slope : 0;
    }

    const auto pass_down = [&](std::size_t weights_at, std::size_t first, std::size_t count) {
      transpose(weights + weights_at, layer.inputs, width, at_least(work.transposed, layer.inputs * width));
      add_product({above + first * width, width, 1}, work.transposed.data(), count, width, layer.inputs,
                  below + first * layer.inputs);
      if (weight_gradients == nullptr) return;
      add_product({inputs + first * layer.inputs, 1, layer.inputs}, above + first * width, layer.inputs, count, width,
                  weight_gradients + weights_at);
    };
    pass_down(layer.weights_at, 0, rows);
    for (std::size_t n = 0; weight_gradients != nullptr && n < rows; ++n)
      add_multiple(weight_gradients + layer.biases_at, 1, above + n * width, width);
    if (joins_user(depth)) {
      std::fill_n(above + samples * width, groups * width, 0.0F);
      for (float* user = above + samples * width; const Group& group : batch.groups) {
        for (std::size_t n = group.first; n < group.end; ++n) add_multiple(user, 1, above + n * width, width);
        user += width;
      }
      pass_down(user_weights_at_, samples, groups);
    }
    std::swap(work.slopes_above, work.slopes_below);
  }
  scatter(batch, work);
}

void Tower::scatter(const MiniBatch& batch, Workspace& work) const {
  const float* row = work.slopes_above.data();
  const auto copy_out = [&](AlignedFloats& gradients, std::size_t count) {
    for (std::size_t n = 0; n < count; ++n, row += shape_.tower_inputs) {
      std::copy_n(row, shape_.tower_inputs, gradients.data() + n * shape_.gradient_size + shape_.tower_at);
    }
  };
  copy_out(work.item_gradients, batch.items.size());
  copy_out(work.user_gradients, batch.groups.size());
}

}  // namespace freshet::neural
