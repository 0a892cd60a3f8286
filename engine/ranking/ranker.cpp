#include "engine/ranking/ranker.h"

#include <algorithm>
#include <cmath>

#include "engine/base/matrix_product.h"
#include "engine/base/random.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

constexpr std::size_t kHidden = Ranker::kHidden;
// With features of magnitude about 1, this initial range activates about half of the hidden units for a candidate.
constexpr float kStartingSpread = 0.8F;
// Replay helps while examples are scarce. After this many it doubles the cost, and no longer improves the lists.
constexpr std::uint64_t kStepsWithReplay = 60'000;

// Writes `padded_size` scores, and a column of activations for each unit unless `hidden` is null. The sums are taken in
// a fixed order, so a candidate's score does not depend on its position or on memory alignment.
template <class V>
void score_table(const float* weights, const FeatureTable& table, float* scores, float* hidden) {
  const std::size_t width = table.shared().size(), output_at = width * kHidden, linear_at = output_at + kHidden;
  std::array<float, kHidden> biases{};
  add_product({table.shared().data(), 0, 1}, weights, 1, width, kHidden, biases.data());
  const float linear_bias = dot(table.shared().data(), weights + linear_at, width);

  static_assert(kHidden % V::kSums == 0);
  for (std::size_t first = 0; first < table.padded_size(); first += kWide) {
    V total = linear_bias;
    for (const std::size_t feature : table.with_column())
      total += weights[linear_at + feature] * V::load(table.column(feature) + first);
    for (std::size_t base = 0; base < kHidden; base += V::kSums) {
      V sums[V::kSums];
#pragma GCC unroll 16
      for (std::size_t unit = 0; unit < V::kSums; ++unit) sums[unit] = biases[base + unit];
      for (const std::size_t feature : table.with_column()) {
        const V values = V::load(table.column(feature) + first);
        const float* const own = weights + feature * kHidden + base;
#pragma GCC unroll 16
        for (std::size_t unit = 0; unit < V::kSums; ++unit) sums[unit] += own[unit] * values;
      }
#pragma GCC unroll 16
      for (std::size_t unit = 0; unit < V::kSums; ++unit) {
        const V active = sums[unit].at_least(0);
        total += weights[output_at + base + unit] * active;
        if (hidden != nullptr) active.store(hidden + (base + unit) * table.padded_size() + first);
      }
    }
    total.store(scores + first);
  }
}

// Replaces the first `size` scores with their softmax, and the padding with 0.
template <class V>
void to_probabilities(std::vector<float>& scores, std::size_t size) {
  std::fill(scores.begin() + size, scores.end(), -1e30F);
  V::softmax(scores.data(), scores.size());
  std::fill(scores.begin() + size, scores.end(), 0.0F);
}

}  // namespace

Ranker::Ranker(Tables& tables, FeatureSchema schema, Tags tags, float rate)
    : schema_(std::move(schema)),
      width_(schema_.width()),
      rate_(rate),
      record_(tables, tags.weights, [this](ByteWriter& out) { write(out); }),
      past_(tables, tags.examples, schema_),
      replayed_(width_) {
  for (Weights* part : parts()) part->resize(linear_at() + width_);
  // Seed each feature's initial weights by its name, so that adding or moving a feature does not change the others.
  for (std::size_t feature = 0; feature < schema_.features().size(); ++feature) {
    Random random{stable_hash(schema_.features()[feature].name)};
    for (float& weight : std::span(weights_).subspan(feature * kHidden, kHidden))
      weight = static_cast<float>(random.unit() - 0.5) * kStartingSpread;
  }
  std::ranges::transform(schema_.features(), weights_.begin() + linear_at(), &FeatureSchema::Feature::starting_weight);
  averaged_ = weights_;
  record_.load([this](ByteReader& in) { read(in); });
}

void Ranker::write(ByteWriter& out) const {
  const std::array all = {&weights_, &averaged_, &squared_gradients_};
  out.put(steps_);
  if (steps_ == 0) return;  // Untrained weights are the same at every start, so they need not be stored.
  for (const Weights* part : all) out.put_all(std::span(*part).subspan(output_at(), kHidden));
  for (std::size_t feature = 0; feature < schema_.features().size(); ++feature) {
    out.put_all(schema_.features()[feature].name);
    for (const Weights* part : all) {
      for (std::size_t unit = 0; unit < kHidden; ++unit) out.put((*part)[feature * kHidden + unit]);
      out.put((*part)[linear_at() + feature]);
    }
  }
}

void Ranker::read(ByteReader& in) {
  in.get(steps_);
  if (in.done()) return;
  std::vector<float> stored;
  for (Weights* part : parts()) {
    in.get_all(stored);
    if (stored.size() > kHidden) throw FatalError("the state is damaged: the ranker has another shape");
    if (part == &weights_) zero_weights(stored.size());
    std::ranges::copy(stored, part->begin() + output_at());
  }
  const std::size_t units = stored.size();
  stored.resize(units + 1);
  for (std::string name; !in.done();) {
    in.get_all(name);
    const std::optional<std::size_t> feature = schema_.find(name);
    for (Weights* part : parts()) {
      for (float& weight : stored) in.get(weight);
      if (!feature) continue;
      std::copy_n(stored.begin(), units, part->begin() + *feature * kHidden);
      (*part)[linear_at() + *feature] = stored.back();
    }
  }
}

// Zeroes the first `units` hidden units, and all output and linear weights. Any further hidden units keep their random
// input weights, without which they could never learn.
void Ranker::zero_weights(std::size_t units) {
  for (Weights* part : parts()) {
    for (std::size_t feature = 0; feature < width_; ++feature)
      std::fill_n(part->begin() + feature * kHidden, units, 0.0F);
    std::fill(part->begin() + output_at(), part->end(), 0.0F);
  }
}

void Ranker::copy_from(const Ranker& other) {
  steps_ = other.steps_;
  weights_ = other.weights_;
  averaged_ = other.averaged_;
  squared_gradients_ = other.squared_gradients_;
}

void Ranker::find_probabilities(const FeatureTable& candidates, std::vector<float>& probabilities) const {
  probabilities.resize(candidates.padded_size());
  with_wide([&]<class V>(const V&) {
    score_table<V>(averaged_.data(), candidates, probabilities.data(), nullptr);
    to_probabilities<V>(probabilities, candidates.size());
  });
}

void Ranker::learn(const FeatureTable& candidates, std::size_t chosen) {
  const auto step_on = [this](const FeatureTable& table, std::size_t right) {
    with_wide([&]<class V>(const V&) { step<V>(table, right); });
  };
  Random random{++steps_};
  step_on(candidates, chosen);
  if (steps_ > kStepsWithReplay) return;
  if (const auto right = past_.get(random.below(ReplayBuffer::kExamples), replayed_)) step_on(replayed_, *right);
  past_.put(random.below(ReplayBuffer::kExamples), candidates, chosen);
}

template <class V>
void Ranker::step(const FeatureTable& candidates, std::size_t chosen) {
  assert(chosen < candidates.size() && candidates.shared().size() == width_);
  const std::size_t size = candidates.padded_size();
  errors_.resize(size);
  hidden_.resize(kHidden * size);
  score_table<V>(weights_.data(), candidates, errors_.data(), hidden_.data());
  to_probabilities<V>(errors_, candidates.size());
  errors_[chosen] -= 1;

  gradient_.assign(weights_.size(), 0);
  float* __restrict gradient = gradient_.data();
  const float* __restrict errors = errors_.data();
  std::array<float, kHidden> totals{};
  for (std::size_t unit = 0; unit < kHidden; ++unit) {
    float* __restrict column = &hidden_[unit * size];
    gradient[output_at() + unit] = V::dot(errors, column, size);
    const float output_weight = weights_[output_at() + unit];
    for (std::size_t at = 0; at < size; ++at) column[at] = column[at] > 0 ? output_weight * errors[at] : 0;
    totals[unit] = sum_of(column, size);
  }
  // The errors sum to 0, so a shared feature has no gradient in the linear part, only in the hidden layer.
  for (std::size_t feature = 0; feature < width_; ++feature) {
    for (std::size_t unit = 0; unit < kHidden; ++unit)
      gradient[feature * kHidden + unit] = candidates.shared()[feature] * totals[unit];
  }
  transpose(hidden_.data(), kHidden, size, at_least(slopes_, hidden_.size()));
  const std::span<const std::uint16_t> features = candidates.with_column();
  for (std::size_t first = 0, end = 0; first < features.size(); first = end) {
    for (; end < features.size() && features[end] == features[first] + (end - first); ++end)
      gradient[linear_at() + features[end]] = V::dot(errors, candidates.column(features[end]), size);
    add_product({candidates.column(features[first]), size, 1}, slopes_.data(), end - first, candidates.size(), kHidden,
                gradient + features[first] * kHidden);
  }

  // This is AdaGrad with slow decay: steps shrink as evidence grows, but stay large enough to follow drift.
  constexpr float kKeep = 0.99995F;
  const float rate = rate_;
  // The running average covers about the last tenth of all steps, and at most a few thousand.
  constexpr float kLeastShareOfAStep = 0.0003F, kAveragedPart = 10;
  constexpr float kLeastSquare = 1e-12F;  // This keeps an unused weight's sum from becoming denormal, which is slow.
  const float blend_in = std::max(kLeastShareOfAStep, kAveragedPart / (kAveragedPart + static_cast<float>(steps_)));
  float* __restrict squares = squared_gradients_.data();
  float* __restrict weights = weights_.data();
  float* __restrict averaged = averaged_.data();
  for (std::size_t at = 0; at < gradient_.size(); ++at) {
    squares[at] = kKeep * squares[at] + gradient[at] * gradient[at] + kLeastSquare;
    weights[at] -= rate * gradient[at] / std::sqrt(squares[at] + 1);
    averaged[at] += blend_in * (weights[at] - averaged[at]);
  }
}

}  // namespace freshet
