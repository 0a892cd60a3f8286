#include "engine/ranking/ranker.h"

#include <Eigen/Core>
#include <cmath>

#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr std::size_t kFeatures = FeatureTable::kFeatures, kHidden = Ranker::kHidden;
constexpr std::size_t kOutputAt = kFeatures * kHidden, kLinearAt = kOutputAt + kHidden;

// Fills `padded_size` scores, and a column of `hidden` for each unit unless that is null. The sums are in a fixed
// order: a candidate's score does not depend on its place or on how its memory is aligned.
void score_table(const float* weights, const FeatureTable& table, float* scores, float* hidden) {
  std::array<float, kHidden> biases{};
  for (std::size_t feature = 0; feature < kFeatures; ++feature) {
    for (std::size_t unit = 0; unit < kHidden; unit += kLanes)
      lanes(&biases[unit]) += table.shared()[feature] * lanes(weights + feature * kHidden + unit);
  }
  const float linear_bias = dot(table.shared().data(), weights + kLinearAt, kFeatures);
  // Two vectors of candidates by six units fill the processor's registers.
  constexpr std::size_t kUnits = 6;
  static_assert(FeatureTable::kBlock == 2 * kLanes && kHidden % kUnits == 0);
  for (std::size_t first = 0; first < table.padded_size(); first += FeatureTable::kBlock) {
    Lanes totals[2] = {Lanes{} + linear_bias, Lanes{} + linear_bias};
    for (const std::size_t feature : table.with_column()) {
      for (std::size_t half = 0; half < 2; ++half)
        totals[half] += weights[kLinearAt + feature] * lanes(table.column(feature) + first + half * kLanes);
    }
    for (std::size_t base = 0; base < kHidden; base += kUnits) {
      Lanes sums[kUnits][2];
      for (std::size_t unit = 0; unit < kUnits; ++unit) sums[unit][0] = sums[unit][1] = biases[base + unit] - Lanes{};
      for (const std::size_t feature : table.with_column()) {
        const Lanes low = lanes(table.column(feature) + first), high = lanes(table.column(feature) + first + kLanes);
        for (std::size_t unit = 0; unit < kUnits; ++unit) {
          sums[unit][0] += weights[feature * kHidden + base + unit] * low;
          sums[unit][1] += weights[feature * kHidden + base + unit] * high;
        }
      }
#pragma GCC unroll 6
      for (std::size_t unit = 0; unit < kUnits; ++unit) {
        for (std::size_t half = 0; half < 2; ++half) {
          const Lanes active = sums[unit][half] > 0 ? sums[unit][half] : 0;
          totals[half] += weights[kOutputAt + base + unit] * active;
          if (hidden != nullptr) lanes(hidden + (base + unit) * table.padded_size() + first + half * kLanes) = active;
        }
      }
    }
    for (std::size_t half = 0; half < 2; ++half) lanes(scores + first + half * kLanes) = totals[half];
  }
}

// The softmax of the first `size` scores. The padding becomes 0.
void to_chances(std::vector<float>& scores, std::size_t size) {
  using Block = Eigen::Array<float, kLanes, 1>;
  std::fill(scores.begin() + size, scores.end(), scores.front());
  Block best = Block::Map(scores.data());
  for (std::size_t at = 0; at < scores.size(); at += kLanes) best = best.max(Block::Map(&scores[at]));
  const float most = best.maxCoeff();
  for (std::size_t at = 0; at < scores.size(); at += kLanes)
    Block::Map(&scores[at]) = (Block::Map(&scores[at]) - most).max(-30.0F).exp();
  std::fill(scores.begin() + size, scores.end(), 0.0F);
  const float per_total = 1 / sum_of(scores.data(), scores.size());
  for (float& score : scores) score *= per_total;
}

}  // namespace

Ranker::Ranker(Tables& tables, const FeatureTable::Row& starting_weights)
    : record_(tables, TableTag::kRanker, [this](ByteWriter& out) { write(out); }) {
  Random random{1};
  for (float& weight : std::span(weights_).first(kOutputAt)) weight = static_cast<float>(random.unit() - 0.5) * 1.2F;
  std::ranges::copy(starting_weights, weights_.begin() + kLinearAt);
  averaged_ = weights_;
  record_.load([this](ByteReader& in) { read(in); });
}

void Ranker::write(ByteWriter& out) const {
  out.put(lessons_);
  for (const Weights* part : {&weights_, &averaged_, &squared_gradients_}) out.put(*part);
}

void Ranker::read(ByteReader& in) {
  in.get(lessons_);
  for (Weights* part : {&weights_, &averaged_, &squared_gradients_}) in.get(*part);
}

void Ranker::copy_from(const Ranker& other) {
  lessons_ = other.lessons_;
  weights_ = other.weights_;
  averaged_ = other.averaged_;
  squared_gradients_ = other.squared_gradients_;
}

void Ranker::find_chances(const FeatureTable& candidates, std::vector<float>& chances) const {
  chances.resize(candidates.padded_size());
  score_table(averaged_.data(), candidates, chances.data(), nullptr);
  to_chances(chances, candidates.size());
}

void Ranker::learn(const FeatureTable& candidates, std::size_t chosen) {
  const std::size_t size = candidates.padded_size();
  errors_.resize(size);
  hidden_.resize(kHidden * size);
  score_table(weights_.data(), candidates, errors_.data(), hidden_.data());
  to_chances(errors_, candidates.size());
  errors_[chosen] -= 1;

  Weights gradient{};
  const auto pass_back = [&](const float* slopes, float* to, std::size_t stride) {
    const float total = sum_of(slopes, size);
    for (std::size_t feature = 0; feature < kFeatures; ++feature)
      to[feature * stride] = total * candidates.shared()[feature];
    for (const std::size_t feature : candidates.with_column())
      to[feature * stride] = dot(slopes, candidates.column(feature), size);
  };
  pass_back(errors_.data(), &gradient[kLinearAt], 1);
  for (std::size_t unit = 0; unit < kHidden; ++unit) {
    float* const column = &hidden_[unit * size];
    gradient[kOutputAt + unit] = dot(errors_.data(), column, size);
    for (std::size_t at = 0; at < size; at += kLanes)
      lanes(column + at) = lanes(column + at) > 0 ? weights_[kOutputAt + unit] * lanes(&errors_[at]) : 0;
    pass_back(column, &gradient[unit], kHidden);
  }

  // AdaGrad that slowly forgets: steps shrink as evidence grows, but never so far that drift cannot be followed.
  constexpr float kRate = 0.12F, kKeep = 0.99995F;
  const float blend_in = std::max<float>(0.0005F, 10 / (10 + static_cast<float>(++lessons_)));
  for (std::size_t at = 0; at < kWeights; ++at) {
    squared_gradients_[at] = kKeep * squared_gradients_[at] + gradient[at] * gradient[at] + 1e-12F;
    weights_[at] -= kRate * gradient[at] / std::sqrt(squared_gradients_[at] + 1);
    averaged_[at] += blend_in * (weights_[at] - averaged_[at]);
  }
}

}  // namespace freshet
