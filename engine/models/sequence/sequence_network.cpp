#include "engine/models/sequence/sequence_network.h"

#include <algorithm>
#include <cmath>

#include "engine/base/lanes.h"
#include "engine/base/matrix_product.h"
#include "engine/base/wide.h"

namespace freshet {
namespace {

// A row consists of the item's main vector, these scalars, and then its leading vector.
enum SequenceRowPart : std::uint8_t { kBias, kBiasSquares, kVectorSquares, kLeadSquares };
// Item vectors are limited to length 1, which keeps rare items from overfitting. Queries are scaled to this length.
constexpr float kQueryLength = 10;
constexpr std::array<float, SequenceNetwork::kLeading> kLeadShares = {1, 1.0F / 2, 1.0F / 3, 1.0F / 4};

// A context item's initial weight is its distance to this power. The hidden weights and the item vectors are
// initialised uniformly from ranges of these widths.
constexpr float kFirstDistancePower = -0.7F, kHiddenRange = 0.6F, kVectorRange = 0.1F;

// AdaGrad's step size is rate / sqrt(sum of squares + damping). The sum is multiplied by `kept` at each step, so that
// frequently updated weights can still follow drift.
struct StepRule {
  float rate, kept, damping;
};
constexpr StepRule kVectorSteps{0.08F, 0.99999F, 0.01F}, kBiasSteps{0.3F, 0.99999F, 1},
    kWeightSteps{0.02F, 0.999F, 1e-3F};
// The first keeps a decaying sum from becoming denormal, which is slow. The second keeps a query's length above 0.
constexpr float kLeastSquare = 1e-12F, kLeastSquaredLength = 0.01F;
constexpr float kExamplesAtFullRate = 32;

}  // namespace

SequenceNetwork::SequenceNetwork(const SequenceSettings& settings)
    : factors_(whole_wides(settings.factors)),
      hidden_(whole_wides(settings.hidden)),
      context_(settings.context),
      lead_at_(factors_ + kLanes) {
  for (std::size_t distance = 1; distance <= context_; ++distance)
    by_distance_.values.insert(by_distance_.values.end(), factors_,
                               std::pow(static_cast<float>(distance), kFirstDistancePower));
  Random random{1};
  into_hidden_.values.resize(hidden_ * factors_);
  for (float& weight : into_hidden_.values) weight = static_cast<float>(random.unit() - 0.5) * kHiddenRange;
  from_hidden_.values.resize(hidden_ * factors_);
  for (Weights* part : {&by_distance_, &into_hidden_, &from_hidden_})
    part->squares = part->gradient = AlignedFloats(part->values.size());
}

AlignedFloats SequenceNetwork::new_row(Random& random) const {
  AlignedFloats row(lead_at_ + factors_);
  for (float& value : std::span(row).first(factors_)) value = static_cast<float>(random.unit() - 0.5) * kVectorRange;
  return row;
}

void SequenceNetwork::Weights::step(float rate) {
  float* __restrict value = values.data(), * __restrict square = squares.data(), * __restrict slope = gradient.data();
  for (std::size_t at = 0; at < values.size(); ++at) {
    square[at] = kWeightSteps.kept * square[at] + slope[at] * slope[at] + kLeastSquare;
    value[at] -= rate * std::exchange(slope[at], 0) / std::sqrt(square[at] + kWeightSteps.damping);
  }
}

template <class V, class Size>
struct SequenceNetwork::Kernels {
  using Examples = std::span<const Batch::Example>;
  using Targets = std::span<const Batch::Target>;

  Size size;

  void sum_context(const SequenceNetwork& network, std::span<const float* const> context, float* sum) const {
    const float* const weights = network.by_distance_.values.data();
    // Accumulate several sums at a time, so that no addition waits for the previous one.
    constexpr std::size_t kAtOnce = 4;
    for (std::size_t first = 0; first < size; first += kAtOnce * kWide) {
      std::array<V, kAtOnce> totals;
      const auto each = [&](const auto& visit) {
#pragma GCC unroll 4
        for (std::size_t part = 0; part < kAtOnce; ++part) {
          if (first + part * kWide < size) visit(totals[part], first + part * kWide);
        }
      };
      totals.fill(0);
      for (std::size_t distance = 0; distance < context.size(); ++distance)
        each([&](V& total, std::size_t at) {
          total += V::load(weights + distance * size + at) * V::load(context[distance] + at);
        });
      for (std::size_t distance = 0; distance < std::min(kLeading, context.size()); ++distance)
        each([&](V& total, std::size_t at) {
          total += kLeadShares[distance] * V::load(context[distance] + size + kLanes + at);
        });
      each([&](const V& total, std::size_t at) { total.store(sum + at); });
    }
  }

  // Turns `count` context sums into normalised queries, and records their lengths before normalising.
  void finish_queries(const SequenceNetwork& network, std::size_t count, const float* sums, float* units,
                      float* queries, float* lengths) const {
    std::copy_n(sums, count * size, queries);
    if (const std::size_t hidden = network.hidden_; hidden > 0) {
      std::fill_n(units, count * hidden, 0.0F);
      add_product({sums, size, 1}, network.into_hidden_.values.data(), count, size, hidden, units);
      for (std::size_t at = 0; at < count * hidden; at += kWide) V::load(units + at).at_least(0).store(units + at);
      add_product({units, hidden, 1}, network.from_hidden_.values.data(), count, hidden, size, queries);
    }
    for (float* query = queries; float& length : std::span(lengths, count)) {
      length = std::sqrt(V::dot(query, query, size) + kLeastSquaredLength);
      for (std::size_t at = 0; at < size; at += kWide) (kQueryLength / length * V::load(query + at)).store(query + at);
      query += size;
    }
  }

  // Takes an AdaGrad step for each of `count` vectors. `gradient_at(n, at)` returns kWide floats of the nth gradient.
  void step_vectors(std::size_t count, const auto& row_of, std::size_t vector_at, SequenceRowPart squares_at,
                    const auto& gradient_at, float rate_scale) const {
    for (std::size_t first = 0; first < count; first += kWide) {
      const std::size_t few = std::min(kWide, count - first);
      std::array<float, kWide> steps;
      (V::sums_of([&](std::size_t n) {
         V sum = 0;
         for (std::size_t at = 0; at < size && n < few; at += kWide)
           sum += gradient_at(first + n, at) * gradient_at(first + n, at);
         return sum;
       }) /
       static_cast<float>(size))
          .store(steps.data());
      for (std::size_t n = 0; n < few; ++n) {
        float& squares = row_of(first + n)[size + squares_at];
        squares = kVectorSteps.kept * squares + steps[n];
        steps[n] = rate_scale * kVectorSteps.rate / std::sqrt(squares + kVectorSteps.damping);
      }
      for (std::size_t n = 0; n < few; ++n) {
        float* const vector = row_of(first + n) + vector_at;
        V squares = 0;
        for (std::size_t at = 0; at < size; at += kWide) {
          const V moved = V::load(vector + at) - steps[n] * gradient_at(first + n, at);
          squares += moved * moved;
          moved.store(vector + at);
        }
        // Limit the length to 1 without a branch, so that the next vector's step need not wait for this one.
        const V scale = 1 / std::sqrt(std::max(squares.sum(), 1.0F));
        for (std::size_t at = 0; at < size; at += kWide) (scale * V::load(vector + at)).store(vector + at);
      }
    }
  }

  // Fills `errors_` with the softmax gradient: each target's probability, minus 1 for the example's true item.
  void find_errors(SequenceNetwork& network, const Batch& batch) const {
    const Examples examples = batch.examples;
    const Targets targets = batch.targets;
    constexpr float kImpossible = -1000;
    const std::size_t width = whole_wides(targets.size());
    float* const errors = at_least(network.errors_, examples.size() * width);
    std::fill(std::ranges::transform(
                  targets, errors,
                  [this](const Batch::Target& target) { return target.row[size + kBias] - std::log(target.draws); })
                  .out,
              errors + width, kImpossible);
    for (std::size_t own = 1; own < examples.size(); ++own) std::copy_n(errors, width, errors + own * width);
    transpose(network.vectors_.data(), width, size, at_least(network.transposed_, width * size));
    add_product({network.queries_.data(), size, 1}, network.transposed_.data(), examples.size(), size, width, errors);

    // The user's own items must not be negatives. To find them quickly, put the targets in a chained hash table. Its
    // indexes start at 1, and 0 ends a chain.
    std::array<std::uint16_t, 4096> by_mark{};
    std::array<std::uint16_t, kMostTargets + 1> next{};
    const auto mark_of = [](const float* row) {
      return (reinterpret_cast<std::uintptr_t>(row) * 0x9e3779b97f4a7c15) >> 52;
    };
    for (std::size_t at = 0; at < targets.size(); ++at)
      next[at + 1] = std::exchange(by_mark[mark_of(targets[at].row)], at + 1);
    for (std::size_t own = 0; own < examples.size(); ++own) {
      float* const scores = errors + own * width;
      const auto rule_out = [&](const float* row) {
        for (std::size_t at = by_mark[mark_of(row)]; at != 0; at = next[at]) {
          if (targets[at - 1].row == row && at - 1 != own) scores[at - 1] = kImpossible;
        }
      };
      rule_out(targets[own].row);
      std::ranges::for_each(batch.context_of(examples[own]), rule_out);
    }
    for (std::size_t own = 0; own < examples.size(); ++own) {
      V::softmax(errors + own * width, width);
      errors[own * width + own] -= 1;
    }
  }

  // Backpropagates through the hidden layer, turning the gradients of the queries into those of the context sums.
  void pass_back_hidden(SequenceNetwork& network, std::size_t count) const {
    const std::size_t hidden = network.hidden_;
    float *const slopes = network.query_slopes_.data(), *const transposed =
                                                            at_least(network.transposed_, hidden * size);
    network.unit_slopes_.assign(count * hidden, 0);
    float* __restrict unit_slopes = network.unit_slopes_.data();
    const float* __restrict units = network.units_.data();
    add_product({units, 1, hidden}, slopes, hidden, count, size, network.from_hidden_.gradient.data());
    transpose(network.from_hidden_.values.data(), hidden, size, transposed);
    add_product({slopes, size, 1}, transposed, count, size, hidden, unit_slopes);
    for (std::size_t at = 0; at < count * hidden; ++at) unit_slopes[at] = units[at] > 0 ? unit_slopes[at] : 0;
    add_product({network.sums_.data(), 1, size}, unit_slopes, size, count, hidden,
                network.into_hidden_.gradient.data());
    transpose(network.into_hidden_.values.data(), size, hidden, transposed);
    add_product({unit_slopes, hidden, 1}, transposed, count, hidden, size, slopes);
  }

  void step_targets(SequenceNetwork& network, std::size_t count, Targets targets, float rate_scale) const {
    const std::size_t width = whole_wides(targets.size());
    network.vector_slopes_.assign(targets.size() * size, 0);
    add_product({network.errors_.data(), 1, width}, network.queries_.data(), targets.size(), count, size,
                network.vector_slopes_.data());
    std::array<float, kMostTargets> bias_slopes{};
    for (std::size_t own = 0; own < count; ++own) {
      for (std::size_t at = 0; at < width; at += kWide)
        V::load(&network.errors_[own * width + at]).add_to(&bias_slopes[at]);
    }
    step_vectors(
        targets.size(), [targets](std::size_t target) { return targets[target].row; }, 0, kVectorSquares,
        [this, slopes = network.vector_slopes_.data()](std::size_t target, std::size_t at) {
          return V::load(slopes + target * size + at);
        },
        rate_scale);
    for (std::size_t target = 0; target < targets.size(); ++target) {
      float* const parts = targets[target].row + size;
      parts[kBiasSquares] = kBiasSteps.kept * parts[kBiasSquares] + bias_slopes[target] * bias_slopes[target];
      parts[kBias] -=
          rate_scale * kBiasSteps.rate * bias_slopes[target] / std::sqrt(parts[kBiasSquares] + kBiasSteps.damping);
    }
  }

  void step_context(SequenceNetwork& network, std::span<float* const> context, const float* slope,
                    float rate_scale) const {
    Weights& by_distance = network.by_distance_;
    float* const gradient = by_distance.gradient.data();
    for (std::size_t distance = 0; distance < context.size(); ++distance) {
      for (std::size_t at = 0; at < size; at += kWide)
        (V::load(slope + at) * V::load(context[distance] + at)).add_to(gradient + distance * size + at);
    }
    const auto row_of = [context](std::size_t distance) { return context[distance]; };
    step_vectors(
        std::min(network.trained_context_size(), context.size()), row_of, 0, kVectorSquares,
        [this, slope, weights = by_distance.values.data()](std::size_t distance, std::size_t at) {
          return V::load(slope + at) * V::load(weights + distance * size + at);
        },
        rate_scale);
    step_vectors(
        std::min(kLeading, context.size()), row_of, size + kLanes, kLeadSquares,
        [slope](std::size_t distance, std::size_t at) {
          // The modulo avoids a false warning: GCC unrolls the loop 16 times, and does not see that the count is lower.
          return kLeadShares[distance % kLeading] * V::load(slope + at);
        },
        rate_scale);
  }

  void learn(SequenceNetwork& network, const Batch& batch) const {
    const Examples examples = batch.examples;
    const Targets targets = batch.targets;
    assert(targets.size() <= kMostTargets);
    const std::size_t count = examples.size(), width = whole_wides(targets.size());
    for (const Batch::Target& target : targets) prefetch_all(std::span(target.row, size + 1));
    float *const sums = at_least(network.sums_, count * size), *const queries =
                                                                   at_least(network.queries_, count * size);
    for (std::size_t own = 0; own < count; ++own) {
      for (std::size_t distance = 0; const float* row : batch.context_of(examples[std::min(own + 1, count - 1)])) {
        for (std::size_t at = 0; at < size; at += kWide) prefetch_line(row + at);
        if (distance++ < kLeading) prefetch_all(std::span(row + size, kLanes + size));
      }
      sum_context(network, batch.context_of(examples[own]), sums + own * size);
    }
    finish_queries(network, count, sums, at_least(network.units_, count * network.hidden_), queries,
                   at_least(network.lengths_, count));
    float* const vectors = at_least(network.vectors_, width * size);
    for (std::size_t target = 0; target < width; ++target) {
      for (std::size_t at = 0; at < size; at += kWide)
        (target < targets.size() ? V::load(targets[target].row + at) : 0).store(vectors + target * size + at);
    }
    find_errors(network, batch);

    network.query_slopes_.assign(count * size, 0);
    float* const slopes = network.query_slopes_.data();
    add_product({network.errors_.data(), width, 1}, vectors, count, targets.size(), size, slopes);
    step_targets(network, count, targets, batch.rate_scale);
    for (std::size_t own = 0; own < count; ++own) {
      float *const slope = slopes + own * size, *const query = queries + own * size;
      const V along = V::dot(slope, query, size) / (kQueryLength * kQueryLength),
              scale = kQueryLength / network.lengths_[own];
      for (std::size_t at = 0; at < size; at += kWide)
        (scale * (V::load(slope + at) - along * V::load(query + at))).store(slope + at);
    }
    if (network.hidden_ > 0) pass_back_hidden(network, count);
    for (std::size_t own = 0; own < count; ++own)
      step_context(network, batch.context_of(examples[own]), slopes + own * size, batch.rate_scale);

    // A small batch takes a smaller step. Otherwise the many small batches of a live stream would make the shared
    // weights noisy.
    const float rate_scale = batch.rate_scale * std::sqrt(static_cast<float>(count) / kExamplesAtFullRate);
    for (Weights* part : {&network.by_distance_, &network.into_hidden_, &network.from_hidden_})
      part->step(kWeightSteps.rate * rate_scale);
  }
};

void SequenceNetwork::make_query(std::span<const float* const> context, std::vector<float>& query) const {
  query.resize(2 * factors_ + hidden_);
  with_wide([&]<class V>(const V&) {
    const Kernels<V, std::size_t> kernels{factors_};
    float length = 0;
    kernels.sum_context(*this, context, &query[factors_]);
    kernels.finish_queries(*this, 1, &query[factors_], query.data() + 2 * factors_, query.data(), &length);
  });
}

void SequenceNetwork::learn(const Batch& batch) {
  with_wide([&]<class V>(const V&) {
    with_size<64>(factors_, [&]<class Size>(Size size) { Kernels<V, Size>{size}.learn(*this, batch); });
  });
}

void SequenceNetwork::copy_weights(const SequenceNetwork& other) {
  by_distance_.values = other.by_distance_.values;
  into_hidden_.values = other.into_hidden_.values;
  from_hidden_.values = other.from_hidden_.values;
}

void SequenceNetwork::write(ByteWriter& out) const {
  out.put(std::array{factors_, hidden_, context_});
  for (const Weights* part : {&by_distance_, &into_hidden_, &from_hidden_}) {
    out.put_all(part->values);
    out.put_all(part->squares);
  }
}

bool SequenceNetwork::read(ByteReader& in) {
  if (in.get<std::array<std::size_t, 3>>() != std::array{factors_, hidden_, context_}) return false;
  for (Weights* part : {&by_distance_, &into_hidden_, &from_hidden_}) {
    in.get_all(part->values);
    in.get_all(part->squares);
  }
  return true;
}

}  // namespace freshet
