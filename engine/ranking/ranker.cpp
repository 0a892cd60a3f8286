#include "engine/ranking/ranker.h"

#include <cmath>

#include "engine/base/random.h"
#include "engine/ncf/lanes.h"

namespace freshet {
namespace {

constexpr std::size_t kOutputAt = Ranker::kFeatures * Ranker::kHidden, kLinearAt = kOutputAt + Ranker::kHidden;
using neural::kLanes;
using neural::Lanes;
constexpr std::size_t kHiddenLanes = Ranker::kHidden / kLanes;
using HiddenLayer = std::array<float, Ranker::kHidden>;

// Scores kCount candidates together, so that each weight is loaded once for all of them. The sums are in a fixed
// order: a candidate's score does not depend on its place or on how its memory is aligned.
template <std::size_t kCount>
void score_block(const float* weights, const Ranker::Features* candidates, float* scores, HiddenLayer* hidden) {
  const auto* lanes = reinterpret_cast<const Lanes*>(weights);
  Lanes sums[kCount][kHiddenLanes] = {};
  for (std::size_t feature = 0; feature < Ranker::kFeatures; ++feature) {
    for (std::size_t row = 0; row < kCount; ++row) {
      for (std::size_t lane = 0; lane < kHiddenLanes; ++lane)
        sums[row][lane] += lanes[feature * kHiddenLanes + lane] * candidates[row][feature];
    }
  }
  for (std::size_t row = 0; row < kCount; ++row) {
    Lanes total = {};
    for (std::size_t lane = 0; lane < kHiddenLanes; ++lane) {
      const Lanes active = sums[row][lane] > 0 ? sums[row][lane] : 0;
      total += active * lanes[kOutputAt / kLanes + lane];
      if (hidden != nullptr) reinterpret_cast<Lanes*>(hidden[row].data())[lane] = active;
    }
    for (std::size_t lane = 0; lane < Ranker::kFeatures / kLanes; ++lane) {
      total += reinterpret_cast<const Lanes*>(candidates[row].data())[lane] * lanes[kLinearAt / kLanes + lane];
    }
    scores[row] = neural::sum_of(total);
  }
}

void score_all(const float* weights, std::span<const Ranker::Features> candidates, float* scores, HiddenLayer* hidden) {
  constexpr std::size_t kBlock = 4;
  for (std::size_t at = 0; at < candidates.size();) {
    const bool whole = at + kBlock <= candidates.size();
    (whole ? score_block<kBlock> : score_block<1>)(weights, &candidates[at], scores + at,
                                                   hidden == nullptr ? nullptr : hidden + at);
    at += whole ? kBlock : 1;
  }
}

}  // namespace

Ranker::Ranker(Tables& tables, const Features& starting_weights)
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

void Ranker::score(std::span<const Features> candidates, std::span<float> scores) const {
  score_all(averaged_.data(), candidates, scores.data(), nullptr);
}

void Ranker::to_chances(std::span<float> scores) {
  const float best = std::ranges::max(scores);
  float total = 0;
  for (float& score : scores) total += score = std::exp(std::max(score - best, -30.0F));
  for (float& score : scores) score /= total;
}

void Ranker::learn(std::span<const Features> candidates, std::size_t chosen) {
  thread_local std::vector<float> odds;
  thread_local std::vector<HiddenLayer> hidden;
  odds.resize(candidates.size());
  hidden.resize(candidates.size());
  score_all(weights_.data(), candidates, odds.data(), hidden.data());
  to_chances(odds);

  Weights gradient{};
  for (std::size_t row = 0; row < candidates.size(); ++row) {
    const float error = odds[row] - static_cast<float>(row == chosen);
    HiddenLayer back;
    for (std::size_t unit = 0; unit < kHidden; ++unit) {
      gradient[kOutputAt + unit] += error * hidden[row][unit];
      back[unit] = hidden[row][unit] > 0 ? error * weights_[kOutputAt + unit] : 0;
    }
    for (std::size_t feature = 0; feature < kFeatures; ++feature)
      gradient[kLinearAt + feature] += error * candidates[row][feature];
    for (std::size_t feature = 0; feature < kFeatures; ++feature) {
      for (std::size_t unit = 0; unit < kHidden; ++unit)
        gradient[feature * kHidden + unit] += back[unit] * candidates[row][feature];
    }
  }

  // AdaGrad that slowly forgets: steps shrink as evidence grows, but never so far that drift cannot be followed.
  constexpr float kRate = 0.12F, kKeep = 0.99995F;
  const float blend_in = std::max<float>(0.005F, 10 / (10 + static_cast<float>(++lessons_)));
  for (std::size_t at = 0; at < kWeights; ++at) {
    squared_gradients_[at] = kKeep * squared_gradients_[at] + gradient[at] * gradient[at] + 1e-12F;
    weights_[at] -= kRate * gradient[at] / std::sqrt(squared_gradients_[at] + 1);
    averaged_[at] += blend_in * (weights_[at] - averaged_[at]);
  }
}

}  // namespace freshet
