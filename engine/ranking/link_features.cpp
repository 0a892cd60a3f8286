#include "engine/ranking/link_features.h"

namespace freshet {

LinkFeatures::LinkFeatures(FeatureSchema& schema, const std::array<OfSum, 3>& sums, std::string_view share,
                           std::string_view best)
    : sums_(sums), share_(schema.add(share)), best_(schema.add(best)) {
  for (std::size_t at = 0; at < sums.size(); ++at) features_[at] = schema.add(sums[at].name, sums[at].starting_weight);
}

void LinkFeatures::describe(const Signals& signals, Reason reason, Candidates& candidates, FeatureTable& table) const {
  const std::array columns = {table.add_column(features_[0]), table.add_column(features_[1]),
                              table.add_column(features_[2])};
  const std::array places = {sums_[0].sum, sums_[1].sum, sums_[2].sum};
  for (std::size_t at = 0; const ItemId item : candidates.items()) {
    const Signals::Sums& sums = signals.sums_of(item);
    for (std::size_t sum = 0; sum < columns.size(); ++sum) columns[sum][at] = sums[places[sum]];
    ++at;
  }
  const std::span<const float> values(columns[1], table.padded_size());
  std::int32_t most = std::bit_cast<std::int32_t>(1e-6F);  // As bits, which vectorises.
  for (const float value : values) most = std::max(most, std::bit_cast<std::int32_t>(value));
  const float per_most = 1 / std::bit_cast<float>(most);
  std::ranges::transform(values, table.add_column(share_), [per_most](float value) { return per_most * value; });
  candidates.claim(reason, table.column(share_));
  table.shared()[best_] = rough_log2(1 + sums_[1].gain * std::bit_cast<float>(most)) / 4;
  for (std::size_t sum = 0; sum < columns.size(); ++sum)
    table.take_logs(columns[sum], 1, sums_[sum].gain, sums_[sum].scale, 0);
}

}  // namespace freshet
