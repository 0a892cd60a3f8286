#include "engine/ranking/link_features.h"

namespace freshet {

LinkFeatures::LinkFeatures(FeatureSchema& schema, std::vector<OfSum> sums, std::string_view share,
                           std::string_view best)
    : sums_(std::move(sums)), share_(schema.add(share)), best_(schema.add(best)), features_(sums_.size()) {
  for (std::size_t at = 0; at < sums_.size(); ++at)
    features_[at] = schema.add(sums_[at].name, sums_[at].starting_weight);
}

void LinkFeatures::describe(const Signals& signals, Reason reason, Candidates& candidates, FeatureTable& table) const {
  std::array<float*, sizeof(Signals::Sums) / sizeof(float)> columns{};
  std::ranges::transform(features_, columns.begin(),
                         [&table](std::size_t feature) { return table.add_column(feature); });
  for (std::size_t at = 0; const ItemId item : candidates.items()) {
    const Signals::Sums& sums = signals.sums_of(item);
    for (std::size_t sum = 0; sum < sums_.size(); ++sum) columns[sum][at] = sums[sums_[sum].sum];
    ++at;
  }
  const std::span<const float> values(columns[1], table.padded_size());
  std::int32_t most = std::bit_cast<std::int32_t>(1e-6F);  // As bits, which vectorises.
  for (const float value : values) most = std::max(most, std::bit_cast<std::int32_t>(value));
  const float per_most = 1 / std::bit_cast<float>(most);
  std::ranges::transform(values, table.add_column(share_), [per_most](float value) { return per_most * value; });
  candidates.claim(reason, table.column(share_));
  table.shared()[best_] = rough_log2(1 + sums_[1].gain * std::bit_cast<float>(most)) / 4;
  for (std::size_t sum = 0; sum < sums_.size(); ++sum)
    table.take_logs(columns[sum], 1, sums_[sum].gain, sums_[sum].scale, 0);
}

}  // namespace freshet
