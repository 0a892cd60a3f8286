#include "engine/models/ncf/optimizer.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace freshet::neural {
namespace {

// Adagrad's sum forgets over about this many steps, so that an old row can still follow a change of taste.
constexpr float kAdagradMemory = 2000;
// Keeps a new row's first steps in proportion to their gradients.
constexpr float kAdagradStart = 4;

constexpr float kAdamMeanDecay = 0.9F, kAdamSquareDecay = 0.999F;

// Counts a step, and corrects the rate for moments that started at zero.
float adam_rate(float rate, float& steps) {
  constexpr float kSettled = 5000;
  if (steps >= kSettled) return rate;
  ++steps;
  return rate * std::sqrt(1 - std::pow(kAdamSquareDecay, steps)) / (1 - std::pow(kAdamMeanDecay, steps));
}

float limited_weight(float weight) { return std::min(std::max(weight, -kWeightLimit), kWeightLimit); }

void adam_step(float& weight, float& mean, float& square, float gradient, float rate) {
  mean = kAdamMeanDecay * mean + (1 - kAdamMeanDecay) * gradient;
  square = kAdamSquareDecay * square + (1 - kAdamSquareDecay) * gradient * gradient;
  weight = limited_weight(weight - rate * mean / (std::sqrt(square) + 1e-8F));
}

}  // namespace

RowOptimizer::RowOptimizer(const NcfSettings& settings, const Shape& shape)
    : kind_(shape.optimizer),
      bias_at_(shape.bias_at),
      gradient_size_(shape.gradient_size),
      rate_(static_cast<float>(settings.rate_or_auto())),
      regularization_(static_cast<float>(settings.regularization_or_auto())) {}

std::size_t RowOptimizer::state_size(NcfOptimizer kind, std::size_t weights) {
  if (kind == NcfOptimizer::kAdam) return 1 + 2 * weights;
  return kind == NcfOptimizer::kAdagrad ? 1 : 0;
}

inline void RowOptimizer::descend(float* row, const float* gradient, float decay, float rate) const {
  const float keep = std::max(1 - rate * decay, 0.0F);
  const Lanes most = Lanes{} + kWeightLimit;
  const std::size_t size = bias_at_;
  for (std::size_t at = 0; at < size; at += kLanes) {
    Lanes moved = keep * lanes(row + at) - rate * lanes(gradient + at);
    moved = moved < most ? moved : most;
    lanes(row + at) = moved > -most ? moved : -most;
  }
  row[size] = limited_weight(keep * row[size] - rate * gradient[size]);
}

void RowOptimizer::step_adam(float* row, const float* gradient, float decay, float rate) const {
  const std::size_t size = bias_at_ + 1;
  float* __restrict means = row + size + 1;
  float* __restrict squares = means + size;
  rate = adam_rate(rate, row[size]);
  for (std::size_t at = 0; at < size; ++at) {
    adam_step(row[at], means[at], squares[at], gradient[at] + decay * row[at], rate);
  }
}

// One sum of squares for the whole row: a sum for each weight would double the row's memory.
void RowOptimizer::step_adagrad(std::span<float* const> rows, const float* gradients, float decay, float rate) const {
  // Eight rows at a time, so that none waits for its own square root.
  for (std::size_t first = 0; first < rows.size(); first += kLanes) {
    const std::size_t count = std::min(kLanes, rows.size() - first);
    std::array<float, kLanes> rates{};
    for (std::size_t n = 0; n < count; ++n) {
      const float* gradient = gradients + (first + n) * gradient_size_;
      float& squares = rows[first + n][bias_at_ + 1];
      squares = squares * (1 - 1 / kAdagradMemory) + dot(gradient, gradient, bias_at_) +
                gradient[bias_at_] * gradient[bias_at_];
      rates[n] = rate / std::sqrt(kAdagradStart + squares);
    }
    for (std::size_t n = 0; n < count; ++n) {
      descend(rows[first + n], gradients + (first + n) * gradient_size_, decay, rates[n]);
    }
  }
}

void RowOptimizer::step(std::span<float* const> rows, const float* gradients, std::size_t samples, float pace) const {
  const float rate = rate_ * pace, decay = regularization_ * static_cast<float>(samples);
  if (kind_ == NcfOptimizer::kAdagrad) return step_adagrad(rows, gradients, decay, rate);
  for (float* row : rows) {
    if (kind_ == NcfOptimizer::kSgd) {
      descend(row, gradients, decay, rate);
    } else {
      step_adam(row, gradients, decay, rate);
    }
    gradients += gradient_size_;
  }
}

void SharedOptimizer::step(std::span<float> weights, std::span<const float> gradients, float pace) {
  if (weights.empty()) return;
  // Without it, the moments of an idle unit would shrink into denormal numbers, which are slow.
  constexpr float kFloor = 1e-15F;
  const float rate = adam_rate(rate_ * pace, steps_);
  for (std::size_t at = 0; at < weights.size(); ++at) {
    adam_step(weights[at], means_[at], squares_[at], gradients[at] + kFloor, rate);
  }
}

void SharedOptimizer::write(ByteWriter& out) const {
  out.put(steps_);
  out.put_all(means_);
  out.put_all(squares_);
}

void SharedOptimizer::read(ByteReader& in) {
  in.get(steps_);
  in.get_all(means_);
  in.get_all(squares_);
}

}  // namespace freshet::neural
