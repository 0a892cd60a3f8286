#include "engine/models/sequence/sequence_scorer.h"

#include <algorithm>

#include "engine/base/byte_steps.h"
#include "engine/base/wide.h"

namespace freshet {
namespace {

// No component of a query exceeds 10, so multiplying by this keeps it within 16 bits.
constexpr float kQuerySteps = 3000;

// Quantises the values to bytes, and returns the size of one quantisation step.
float round_to_bytes(const float* values, std::size_t size, std::int8_t* __restrict bytes) {
  std::int32_t most = std::bit_cast<std::int32_t>(1e-6F);  // Comparing the bits as integers lets the loop vectorise.
  for (std::size_t at = 0; at < size; ++at) most = std::max(most, std::bit_cast<std::int32_t>(std::abs(values[at])));
  const float steps = 127 / std::bit_cast<float>(most);
  round_to_steps(values, size, steps, bytes);
  return 1 / steps;
}

void widen_bytes(const std::int8_t* bytes, std::size_t size, float step, float* __restrict values) {
  with_size<64>(size, [=](auto count) { widen_steps(bytes, count, step, values); });
}

}  // namespace

void SequenceScorer::prefetch(std::span<const ItemId> items) const {
  for (const ItemId item : items) {
    if (item >= scales_.size()) continue;
    prefetch_line(&scales_[item]);
    prefetch_line(numbers_of(item));
  }
}

void SequenceScorer::make_query(std::span<const ItemId> newest_first, Query& query) const {
  const std::size_t row_size = whole_wides(network_.lead_at() + factors_);
  at_least(query.rows, newest_first.size() * row_size);
  std::array<const float*, SequenceSettings::kLongestContext> context{};
  with_wide([&](const auto&) {
    for (std::size_t at = 0; const ItemId item : newest_first) {
      float* const row = &query.rows[at * row_size];
      widen_bytes(numbers_of(item), factors_, scales_[item].vector, row);
      if (at < SequenceNetwork::kLeading)
        widen_bytes(numbers_of(item) + factors_, factors_, scales_[item].lead, row + network_.lead_at());
      context[at++] = row;
    }
  });
  network_.make_query(std::span(context).first(newest_first.size()), query.floats);
  query.next.resize(factors_);
  std::ranges::transform(std::span(query.floats).first(factors_), query.next.begin(),
                         [](float value) { return static_cast<std::int16_t>(kQuerySteps * value); });
  query.last.assign(numbers_of(newest_first[0]), numbers_of(newest_first[0]) + factors_);
  query.last_scale = scales_[newest_first[0]].vector;
}

inline float SequenceScorer::product_with(const std::int16_t* query, ItemId item) const {
  const std::int8_t* const numbers = numbers_of(item);
  std::int32_t sum = 0;
  with_size<64>(factors_, [&](auto size) {
    for (std::size_t at = 0; at < size; ++at) sum += query[at] * std::int16_t{numbers[at]};
  });
  return scales_[item].vector * static_cast<float>(sum);
}

void SequenceScorer::score(const Query& query, std::span<const ItemId> items, float* fits, float* scores) const {
  with_wide([=, this, next = query.next.data()](const auto&) {
    for (std::size_t at = 0; at < items.size(); ++at) {
      const bool has_room = items[at] < scales_.size();
      const float fit = fits[at] = has_room ? product_with(next, items[at]) * (1 / kQuerySteps) : 0;
      scores[at] = fit + (has_room ? scales_[items[at]] : Scales()).bias;
    }
  });
}

void SequenceScorer::compare_to_last(const Query& query, std::span<const ItemId> items, float* products) const {
  with_wide([=, this, last = query.last.data(), scale = query.last_scale](const auto&) {
    for (std::size_t at = 0; at < items.size(); ++at)
      products[at] = items[at] < scales_.size() ? scale * product_with(last, items[at]) : 0;
  });
}

void SequenceScorer::add_to(Update& update, ItemId item, const float* row) const {
  update.items.push_back(item);
  update.numbers.resize(update.numbers.size() + 2 * factors_);
  std::int8_t* const numbers = &update.numbers[update.numbers.size() - 2 * factors_];
  update.scales.push_back(vectorised([=, this] {
    return Scales{round_to_bytes(row, factors_, numbers),
                  round_to_bytes(row + network_.lead_at(), factors_, numbers + factors_), network_.bias_of(row)};
  }));
}

void SequenceScorer::grow(std::size_t items) {
  if (items > scales_.capacity()) {
    scales_.reserve(items + items / 4);
    numbers_.reserve(2 * factors_ * scales_.capacity());
  }
  scales_.resize(items);
  numbers_.resize(2 * factors_ * items);
}

void SequenceScorer::adopt(Update& update, const SequenceNetwork& network) {
  network_.copy_weights(network);
  for (std::size_t at = 0; at < update.items.size(); ++at) {
    scales_[update.items[at]] = update.scales[at];
    std::copy_n(&update.numbers[2 * factors_ * at], 2 * factors_, &numbers_[2 * factors_ * update.items[at]]);
  }
  update.items.clear();
  update.scales.clear();
  update.numbers.clear();
}

}  // namespace freshet
