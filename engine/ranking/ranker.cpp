#include "engine/ranking/ranker.h"

#include <Eigen/Core>
#include <cmath>

#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr std::size_t kHidden = Ranker::kHidden;

// Fills `padded_size` scores, and a column of `hidden` for each unit unless that is null. The sums are in a fixed
// order: a candidate's score does not depend on its place or on how its memory is aligned.
void score_table(const float* weights, const FeatureTable& table, float* scores, float* hidden) {
  const std::size_t width = table.shared().size(), output_at = width * kHidden, linear_at = output_at + kHidden;
  std::array<float, kHidden> biases{};
  for (std::size_t feature = 0; feature < width; ++feature) {
    for (std::size_t unit = 0; unit < kHidden; unit += kLanes)
      lanes(&biases[unit]) += table.shared()[feature] * lanes(weights + feature * kHidden + unit);
  }
  const float linear_bias = dot(table.shared().data(), weights + linear_at, width);
  // Two vectors of candidates by six units fill the processor's registers.
  constexpr std::size_t kUnits = 6;
  static_assert(FeatureTable::kBlock == 2 * kLanes && kHidden % kUnits == 0);
  for (std::size_t first = 0; first < table.padded_size(); first += FeatureTable::kBlock) {
    Lanes totals[2] = {Lanes{} + linear_bias, Lanes{} + linear_bias};
    for (const std::size_t feature : table.with_column()) {
      for (std::size_t half = 0; half < 2; ++half)
        totals[half] += weights[linear_at + feature] * lanes(table.column(feature) + first + half * kLanes);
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
          totals[half] += weights[output_at + base + unit] * active;
          if (hidden != nullptr) lanes(hidden + (base + unit) * table.padded_size() + first + half * kLanes) = active;
        }
      }
    }
    for (std::size_t half = 0; half < 2; ++half) lanes(scores + first + half * kLanes) = totals[half];
  }
}

// The softmax of the first `size` scores. The padding becomes 0.
void to_probabilities(std::vector<float>& scores, std::size_t size) {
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

Ranker::Ranker(Tables& tables, FeatureSchema schema)
    : schema_(std::move(schema)),
      width_(schema_.width()),
      record_(tables, TableTag::kRanker, [this](ByteWriter& out) { write(out); }) {
  for (Weights* part : parts()) part->resize(linear_at() + width_);
  Random random{1};
  for (float& weight : std::span(weights_).first(output_at())) weight = static_cast<float>(random.unit() - 0.5) * 0.8F;
  std::ranges::transform(schema_.features(), weights_.begin() + linear_at(), &FeatureSchema::Feature::starting_weight);
  averaged_ = weights_;
  if (record_.load([this](ByteReader& in) { read(in); })) return;
  const SingleRecord old_record(tables, TableTag::kRankerOfFormat1, {});
  if (old_record.load([this](ByteReader& in) { read_format_1(in); })) tables.discard_stored(TableTag::kRankerOfFormat1);
}

void Ranker::write(ByteWriter& out) const {
  const std::array all = {&weights_, &averaged_, &squared_gradients_};
  out.put(steps_);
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
  std::vector<float> stored;
  for (Weights* part : parts()) {
    in.get_all(stored);
    if (stored.size() > kHidden) throw FatalError("the state is damaged: the ranker has another shape");
    if (part == &weights_) silence(stored.size());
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

// Further units keep the weights that they were drawn with, or they could never learn.
void Ranker::silence(std::size_t units) {
  for (Weights* part : parts()) {
    for (std::size_t feature = 0; feature < width_; ++feature)
      std::fill_n(part->begin() + feature * kHidden, units, 0.0F);
    std::fill(part->begin() + output_at(), part->end(), 0.0F);
  }
}

// Its weights may have come from rounds that no list ever saw, so they count as no steps: they are only a start.
void Ranker::read_format_1(ByteReader& in) {
  constexpr std::size_t kUnits = 24;
  const std::vector<std::string_view> names = FeatureSchema::names_in_format_1();
  Weights stored(names.size() * (kUnits + 1) + kUnits);
  in.get<std::uint64_t>();
  silence(kUnits);
  for (Weights* part : {&weights_, &averaged_}) {
    for (float& weight : stored) in.get(weight);
    std::copy_n(&stored[names.size() * kUnits], kUnits, part->begin() + output_at());
    for (std::size_t old = 0; old < names.size(); ++old) {
      const std::optional<std::size_t> feature = schema_.find(names[old]);
      if (!feature) continue;
      std::copy_n(&stored[old * kUnits], kUnits, part->begin() + *feature * kHidden);
      (*part)[linear_at() + *feature] = stored[(names.size() + 1) * kUnits + old];
    }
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
  score_table(averaged_.data(), candidates, probabilities.data(), nullptr);
  to_probabilities(probabilities, candidates.size());
}

void Ranker::learn(const FeatureTable& candidates, std::size_t chosen) {
  assert(chosen < candidates.size() && candidates.shared().size() == width_);
  const std::size_t size = candidates.padded_size();
  errors_.resize(size);
  hidden_.resize(kHidden * size);
  score_table(weights_.data(), candidates, errors_.data(), hidden_.data());
  to_probabilities(errors_, candidates.size());
  errors_[chosen] -= 1;

  Weights& gradient = gradient_;
  gradient.resize(weights_.size());
  const auto pass_back = [&](const float* slopes, float* to, std::size_t stride) {
    const float total = sum_of(slopes, size);
    for (std::size_t feature = 0; feature < width_; ++feature)
      to[feature * stride] = total * candidates.shared()[feature];
    for (const std::size_t feature : candidates.with_column())
      to[feature * stride] = dot(slopes, candidates.column(feature), size);
  };
  pass_back(errors_.data(), &gradient[linear_at()], 1);
  for (std::size_t unit = 0; unit < kHidden; ++unit) {
    float* const column = &hidden_[unit * size];
    gradient[output_at() + unit] = dot(errors_.data(), column, size);
    const float output_weight = weights_[output_at() + unit];
    for (std::size_t at = 0; at < size; at += kLanes)
      lanes(column + at) = lanes(column + at) > 0 ? output_weight * lanes(&errors_[at]) : 0;
    pass_back(column, &gradient[unit], kHidden);
  }

  // AdaGrad that slowly forgets: steps shrink as evidence grows, but never so far that drift cannot be followed.
  constexpr float kRate = 0.12F, kKeep = 0.99995F;
  const float blend_in = std::max<float>(0.0005F, 10 / (10 + static_cast<float>(++steps_)));
  float *__restrict squares = squared_gradients_.data(), *__restrict weights = weights_.data(), *__restrict averaged = averaged_.data();
  for (std::size_t at = 0; at < gradient.size(); ++at) {
    squares[at] = kKeep * squares[at] + gradient[at] * gradient[at] + 1e-12F;
    weights[at] -= kRate * gradient[at] / std::sqrt(squares[at] + 1);
    averaged[at] += blend_in * (weights[at] - averaged[at]);
  }
}

}  // namespace freshet
