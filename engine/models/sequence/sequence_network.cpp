#include "engine/models/sequence/sequence_network.h"

#include <algorithm>
#include <cmath>
#include "engine/base/lanes.h"
#include "engine/base/rough.h"

namespace freshet {
namespace {

// A row is the item's vector, these, and then its leading vector.
enum SequenceRowPart : std::uint8_t { kBias, kBiasSquares, kVectorSquares, kLeadSquares };
// Vectors are no longer than 1, which keeps a rare item's from being learned by heart. This is the query's length.
constexpr float kQueryLength = 10;
// Farther items teach only the weights of their distance: moving their vectors too takes twice as long, for little.
constexpr std::size_t kNearestMoved = 8;
constexpr std::size_t kRowsAtOnce = 4;

void add_scaled(float* to, float scale, const float* from, std::size_t size) {
  for (std::size_t at = 0; at < size; at += kLanes) lanes(to + at) += scale * lanes(from + at);
}

// product = left × right, where left's element (row, inner) is at row * row_step + inner * inner_step. Rows come in
// fours and columns in sixteens. Each sum is in a fixed order, whatever the addresses.
void multiply(const float* left, std::size_t row_step, std::size_t inner_step, const float* right, std::size_t rows,
              std::size_t inners, std::size_t columns, float* product) {
  for (std::size_t row = 0; row < rows; row += kRowsAtOnce) {
    for (std::size_t column = 0; column < columns; column += 2 * kLanes) {
      Lanes sums[kRowsAtOnce][2] = {};
      for (std::size_t inner = 0; inner < inners; ++inner) {
        const Lanes low = lanes(right + inner * columns + column),
                    high = lanes(right + inner * columns + column + kLanes);
        for (std::size_t at = 0; at < kRowsAtOnce; ++at) {
          sums[at][0] += left[(row + at) * row_step + inner * inner_step] * low;
          sums[at][1] += left[(row + at) * row_step + inner * inner_step] * high;
        }
      }
      for (std::size_t at = 0; at < 2 * kRowsAtOnce; ++at)
        lanes(product + (row + at / 2) * columns + column + at % 2 * kLanes) = sums[at / 2][at % 2];
    }
  }
}

constexpr std::size_t rounded_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

// Returns the length that it had.
float give_query_length(float* query, std::size_t size) {
  const float length = std::sqrt(dot(query, query, size) + 0.01F);
  for (float& value : std::span(query, size)) value *= kQueryLength / length;
  return length;
}

}  // namespace

SequenceNetwork::SequenceNetwork(const SequenceSettings& settings)
    : factors_(rounded_up(settings.factors, 2 * kLanes)), hidden_(settings.hidden), lead_at_(factors_ + kLanes) {
  for (std::size_t distance = 1; distance <= kContext; ++distance)
    by_distance_.values.insert(by_distance_.values.end(), factors_, std::pow(static_cast<float>(distance), -0.7F));
  Random random{1};
  into_hidden_.values.resize(hidden_ * factors_);
  for (float& weight : into_hidden_.values) weight = static_cast<float>(random.unit() - 0.5) * 0.6F;
  from_hidden_.values.resize(hidden_ * factors_);
  for (Weights* part : {&by_distance_, &into_hidden_, &from_hidden_})
    part->squares = part->gradient = std::vector<float>(part->values.size());
}

std::vector<float> SequenceNetwork::new_row(Random& random) const {
  std::vector<float> row(lead_at_ + factors_);
  for (float& value : std::span(row).first(factors_)) value = static_cast<float>(random.unit() - 0.5) * 0.1F;
  return row;
}

void SequenceNetwork::sum_context(std::span<const float* const> context, float* sum) const {
  for (std::size_t at = 0; at < factors_; at += kLanes) {
    Lanes total = {};
    for (std::size_t distance = 0; distance < context.size(); ++distance)
      total += lanes(&by_distance_.values[distance * factors_ + at]) * lanes(context[distance] + at);
    for (std::size_t distance = 0; distance < std::min(kLeading, context.size()); ++distance)
      total += 1 / static_cast<float>(1 + distance) * lanes(context[distance] + lead_at_ + at);
    lanes(sum + at) = total;
  }
}

void SequenceNetwork::add_hidden(const float* sum, float* units, float* query) const {
  std::copy_n(sum, factors_, query);
  for (std::size_t unit = 0; unit < hidden_; ++unit) {
    units[unit] = dot(sum, &into_hidden_.values[unit * factors_], factors_);
    if (units[unit] > 0) add_scaled(query, units[unit], &from_hidden_.values[unit * factors_], factors_);
  }
}

void SequenceNetwork::make_query(std::span<const float* const> context, std::vector<float>& query) const {
  query.resize(2 * factors_ + hidden_);
  sum_context(context, &query[factors_]);
  add_hidden(&query[factors_], query.data() + 2 * factors_, query.data());
  give_query_length(query.data(), factors_);
}

void SequenceNetwork::Weights::step(float rate) {
  for (std::size_t at = 0; at < values.size(); ++at) {
    squares[at] = 0.999F * squares[at] + gradient[at] * gradient[at] + 1e-12F;
    values[at] -= rate * std::exchange(gradient[at], 0) / std::sqrt(squares[at] + 1e-3F);
  }
}

void SequenceNetwork::step_vector(float* vector, const float* gradient, float& squares, float pace) const {
  Lanes of_gradient = {}, of_both = {}, of_vector = {};
  for (std::size_t at = 0; at < factors_; at += kLanes) {
    of_gradient += lanes(gradient + at) * lanes(gradient + at);
    of_both += lanes(gradient + at) * lanes(vector + at);
    of_vector += lanes(vector + at) * lanes(vector + at);
  }
  const float gradient_squares = sum_of(of_gradient);
  // The sum slowly forgets, so that a popular item's vector can still drift.
  squares = 0.99999F * squares + gradient_squares / static_cast<float>(factors_);
  const float step = pace * 0.08F / std::sqrt(squares + 0.01F);
  const float scale =
      1 / std::sqrt(std::max(1.0F, sum_of(of_vector - 2 * step * of_both) + step * step * gradient_squares));
  for (std::size_t at = 0; at < factors_; at += kLanes)
    lanes(vector + at) = scale * (lanes(vector + at) - step * lanes(gradient + at));
}

// Fills `errors_` with each target's probability, less 1 for the example's own.
void SequenceNetwork::find_errors(const Plan& plan, std::span<const Plan::Example> examples,
                                  std::span<const Plan::Target> targets) {
  constexpr float kLog2OfE = 1.442695F, kImpossible = -1000;
  const std::size_t rows = queries_.size() / factors_, width = vectors_.size() / factors_;
  transposed_.resize(vectors_.size());
  for (std::size_t target = 0; target < width; ++target) {
    for (std::size_t at = 0; at < factors_; ++at) transposed_[at * width + target] = vectors_[target * factors_ + at];
  }
  errors_.resize(rows * width);
  multiply(queries_.data(), factors_, 1, transposed_.data(), rows, factors_, width, errors_.data());
  std::fill(errors_.begin() + examples.size() * width, errors_.end(), 0.0F);
  gradient_.assign(width, kImpossible);
  std::ranges::transform(targets, gradient_.begin(),
                         [this](const Plan::Target& target) { return bias_of(target.row) - target.log_draws; });

  // Tells at a glance that a row is no target.
  std::array<std::uint8_t, 4096> is_target{};
  const auto mark_of = [&is_target](const float* row) -> std::uint8_t& {
    return is_target[reinterpret_cast<std::uintptr_t>(row) / 64 % 4093];
  };
  for (const Plan::Target& target : targets) ++mark_of(target.row);
  for (std::size_t own = 0; own < examples.size(); ++own) {
    float* const scores = &errors_[own * width];
    add_scaled(scores, 1, gradient_.data(), width);
    // The user's own items are no negatives.
    const auto rule_out = [&](const float* row) {
      for (std::size_t target = 0; target < targets.size(); ++target)
        scores[target] = targets[target].row == row && target != own ? kImpossible : scores[target];
    };
    if (mark_of(targets[own].row) != 1) rule_out(targets[own].row);
    for (const float* row : std::span(plan.contexts).subspan(examples[own].first, examples[own].size)) {
      if (mark_of(row) != 0) rule_out(row);
    }
    Lanes greatest = lanes(scores);
    for (std::size_t at = 0; at < width; at += kLanes)
      greatest = lanes(scores + at) > greatest ? lanes(scores + at) : greatest;
    float most = greatest[0];
    for (std::size_t lane = 0; lane < kLanes; ++lane) most = std::max(most, greatest[lane]);
    for (float& score : std::span(scores, width)) score = rough_exp2(std::max(-30.0F, kLog2OfE * (score - most)));
    const float per_total = 1 / sum_of(scores, width);
    for (float& score : std::span(scores, width)) score *= per_total;
    scores[own] -= 1;
  }
}

void SequenceNetwork::pass_back_hidden(const float* sum, const float* units, float* slope) {
  std::copy_n(slope, factors_, gradient_.begin());
  for (std::size_t unit = 0; unit < hidden_; ++unit) {
    if (units[unit] <= 0) continue;
    const float unit_slope = dot(gradient_.data(), &from_hidden_.values[unit * factors_], factors_);
    add_scaled(&from_hidden_.gradient[unit * factors_], units[unit], gradient_.data(), factors_);
    add_scaled(&into_hidden_.gradient[unit * factors_], unit_slope, sum, factors_);
    add_scaled(slope, unit_slope, &into_hidden_.values[unit * factors_], factors_);
  }
}

void SequenceNetwork::learn_batch(const Plan& plan, std::span<const Plan::Example> examples,
                                  std::span<const Plan::Target> targets) {
  const std::size_t rows = rounded_up(examples.size(), kRowsAtOnce), width = rounded_up(targets.size(), 2 * kLanes);
  const auto context_of = [&](std::size_t at) {
    return std::span(plan.contexts).subspan(examples[at].first, examples[at].size);
  };
  for (const Plan::Target& target : targets) prefetch_all(std::span(target.row, lead_at_));
  sums_.resize(rows * factors_);
  queries_.assign(rows * factors_, 0);
  units_.resize(rows * hidden_);
  lengths_.resize(rows);
  for (std::size_t at = 0; at < examples.size(); ++at) {
    for (const float* row : context_of(std::min(at + 1, examples.size() - 1))) prefetch_all(std::span(row, lead_at_));
    sum_context(context_of(at), &sums_[at * factors_]);
    add_hidden(&sums_[at * factors_], units_.data() + at * hidden_, &queries_[at * factors_]);
    lengths_[at] = give_query_length(&queries_[at * factors_], factors_);
  }
  vectors_.assign(width * factors_, 0);
  for (std::size_t at = 0; at < targets.size(); ++at) std::copy_n(targets[at].row, factors_, &vectors_[at * factors_]);
  find_errors(plan, examples, targets);
  query_slopes_.resize(queries_.size());
  vector_slopes_.resize(vectors_.size());
  multiply(errors_.data(), width, 1, vectors_.data(), rows, width, factors_, query_slopes_.data());
  multiply(errors_.data(), 1, width, queries_.data(), width, examples.size(), factors_, vector_slopes_.data());

  gradient_.assign(std::max(width, factors_), 0);
  for (std::size_t at = 0; at < examples.size(); ++at) add_scaled(gradient_.data(), 1, &errors_[at * width], width);
  for (std::size_t at = 0; at < targets.size(); ++at) {
    float* const parts = targets[at].row + factors_;
    step_vector(targets[at].row, &vector_slopes_[at * factors_], parts[kVectorSquares], plan.pace);
    parts[kBiasSquares] = 0.99999F * parts[kBiasSquares] + gradient_[at] * gradient_[at];
    parts[kBias] -= plan.pace * 0.3F * gradient_[at] / std::sqrt(parts[kBiasSquares] + 1);
  }
  for (std::size_t own = 0; own < examples.size(); ++own) {
    float* const slope = &query_slopes_[own * factors_];
    const float* const query = &queries_[own * factors_];
    add_scaled(slope, -dot(slope, query, factors_) / (kQueryLength * kQueryLength), query, factors_);
    for (float& value : std::span(slope, factors_)) value *= kQueryLength / lengths_[own];
    if (hidden_ > 0) pass_back_hidden(&sums_[own * factors_], &units_[own * hidden_], slope);
    for (std::size_t distance = 0; float* row : context_of(own)) {
      for (std::size_t at = 0; at < factors_; at += kLanes) {
        lanes(&by_distance_.gradient[distance * factors_ + at]) += lanes(slope + at) * lanes(row + at);
        lanes(&gradient_[at]) = lanes(slope + at) * lanes(&by_distance_.values[distance * factors_ + at]);
      }
      if (distance < kNearestMoved) step_vector(row, gradient_.data(), row[factors_ + kVectorSquares], plan.pace);
      if (++distance > kLeading) continue;
      for (std::size_t at = 0; at < factors_; ++at) gradient_[at] = slope[at] / static_cast<float>(distance);
      step_vector(row + lead_at_, gradient_.data(), row[factors_ + kLeadSquares], plan.pace);
    }
  }
  // A small batch must move them less, or a live engine's would wander.
  const float pace = plan.pace * std::sqrt(static_cast<float>(examples.size()) / 32);
  by_distance_.step(0.02F * pace);
  for (Weights* part : {&into_hidden_, &from_hidden_}) part->step(0.005F * pace);
}

void SequenceNetwork::learn(const Plan& plan) {
  std::size_t examples = 0, targets = 0;
  for (const Plan::Batch& batch : plan.batches) {
    learn_batch(plan, std::span(plan.examples).subspan(examples, batch.examples),
                std::span(plan.targets).subspan(targets, batch.targets));
    examples += batch.examples;
    targets += batch.targets;
  }
}

void SequenceNetwork::write(ByteWriter& out) const {
  out.put(std::array{factors_, hidden_});
  for (const Weights* part : {&by_distance_, &into_hidden_, &from_hidden_}) {
    out.put_all(part->values);
    out.put_all(part->squares);
  }
}

bool SequenceNetwork::read(ByteReader& in) {
  if (in.get<std::array<std::size_t, 2>>() != std::array{factors_, hidden_}) return false;
  for (Weights* part : {&by_distance_, &into_hidden_, &from_hidden_}) {
    in.get_all(part->values);
    in.get_all(part->squares);
  }
  return true;
}

}  // namespace freshet
