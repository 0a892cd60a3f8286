#include "engine/models/ncf/optimizer.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/models/ncf/loss.h"

namespace freshet::neural {
namespace {

// AdaGrad's sum of squares decays over about this many steps, so that an old row can still follow a change of taste.
constexpr float kAdagradMemory = 20'000;
// This is added to AdaGrad's sum, which keeps a new row's first steps proportional to their gradients.
constexpr float kAdagradStart = 2;

constexpr float kAdamMeanDecay = 0.9F, kAdamSquareDecay = 0.999F;

// Counts a step, and returns the rate with Adam's bias correction.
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

// A row keeps a single sum of squares, because one for each weight would double its memory.
void RowOptimizer::step_adagrad(std::span<float* const> rows, const float* gradients, float decay, float rate) const {
  // Handle eight rows at a time, so that their square roots overlap in the processor's pipeline.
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

void RowOptimizer::step(std::span<float* const> rows, const float* gradients, std::size_t samples,
                        float rate_scale) const {
  const float rate = rate_ * rate_scale, decay = regularization_ * static_cast<float>(samples);
  vectorised([&] {
    if (kind_ == NcfOptimizer::kAdagrad) return step_adagrad(rows, gradients, decay, rate);
    for (float* row : rows) {
      if (kind_ == NcfOptimizer::kSgd) {
        descend(row, gradients, decay, rate);
      } else {
        step_adam(row, gradients, decay, rate);
      }
      gradients += gradient_size_;
    }
  });
}

void RowOptimizer::step_factors(float* user, std::span<float* const> items, std::span<const float> confidences,
                                bool moves_items, float rate_scale, AlignedFloats& scratch) const {
  const std::size_t padded = whole_wides(items.size());
  float* const room = at_least(scratch, 7 * padded + gradient_size_);
  const float rate = rate_ * rate_scale, decay = regularization_;
  with_wide([=, this]<class V>(const V&) {
    float *const biases = room, *const squares = biases + padded, *const labels = squares + padded,
                 *const weights = labels + padded, *const slopes = weights + padded, *const pulls = slopes + padded,
                 *const keeps = pulls + padded, *const gradient = keeps + padded;
    // Write the scalars well before they are read as vectors, since a vector load stalls on recent scalar stores.
    for (std::size_t n = 0; n < padded; n += kWide) {
      for (float* part : {biases, squares, labels}) V(0).store(part + n);
      V(1).store(weights + n);
    }
    with_size<32>(bias_at_, [&](auto size) {
      for (std::size_t n = 0; n < confidences.size(); ++n) {
        labels[n] = 1;
        weights[n] = confidences[n];
      }
      for (std::size_t n = 0; n < items.size(); ++n) {
        biases[n] = items[n][size];
        squares[n] = items[n][size + 1];
      }
      for (std::size_t first = 0; first < padded; first += kWide) {
        V::sums_of([&](std::size_t n) {
          return first + n < items.size() ? V::products(user, items[first + n], size) : 0;
        }).store(slopes + first);
      }
      const float per_slope = V::dot(user, user, size) + 1;
      for (std::size_t n = 0; n < padded; n += kWide) {
        const V bias = V::load(biases + n);
        const V slope =
            V::load(weights + n) * (logistic(V::load(slopes + n) + bias + user[size]) - V::load(labels + n));
        const V square = V::load(squares + n) * (1 - 1 / kAdagradMemory) + per_slope * slope * slope;
        const V rates = rate / (kAdagradStart + square).sqrt(), pull = rates * slope,
                keep = (1 - rates * decay).at_least(0);
        slope.store(slopes + n);
        square.store(squares + n);
        pull.store(pulls + n);
        keep.store(keeps + n);
      }

      for (std::size_t at = 0; at < size; at += kWide) {
        const V own = V::load(user + at);
        V sum = 0;
        for (std::size_t n = 0; n < items.size(); ++n) {
          float* const row = items[n] + at;
          const V item = V::load(row);
          sum += slopes[n] * item;
          if (moves_items) (keeps[n] * item - pulls[n] * own).at_most(kWeightLimit).at_least(-kWeightLimit).store(row);
        }
        sum.store(gradient + at);
      }
      float bias_gradient = 0;
      for (std::size_t n = 0; n < items.size(); ++n) {
        bias_gradient += slopes[n];
        if (!moves_items) continue;
        const float bias = keeps[n] * items[n][size] - pulls[n];
        items[n][size] = std::abs(bias) < kWeightLimit ? bias : items[n][size];
        items[n][size + 1] = squares[n];
      }
      gradient[size] = bias_gradient;
    });
    step_adagrad({&user, 1}, gradient, decay * static_cast<float>(items.size()), kUserRateScale * rate);
  });
}

void SharedOptimizer::step(std::span<float> weights, std::span<const float> gradients, float rate_scale) {
  if (weights.empty()) return;
  // This keeps the moments of an inactive unit from decaying into denormal numbers, which are slow.
  constexpr float kFloor = 1e-15F;
  const float rate = adam_rate(rate_ * rate_scale, steps_);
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
