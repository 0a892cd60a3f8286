#include "engine/ranking/features/link_features.h"

#include <bit>

#include "engine/base/matrix_product.h"

namespace freshet {

template <class Sums>
LinkFeatures<Sums>::LinkFeatures(FeatureSchema& schema, std::vector<OfSum> sums, const Main& main)
    : sums_(std::move(sums)),
      reason_(main.reason),
      main_(std::ranges::find(sums_, main.sum, &OfSum::sum) - sums_.begin()),
      share_(schema.add(main.share)),
      best_(schema.add(main.best)),
      features_(sums_.size()) {
  for (std::size_t at = 0; at < sums_.size(); ++at)
    features_[at] = schema.add(sums_[at].name, sums_[at].starting_weight);
}

template <class Sums>
void LinkFeatures<Sums>::describe_sums(std::span<const ItemId> items, const auto& sums_of, FeatureTable& table) const {
  constexpr std::size_t kSums = sizeof(Sums) / sizeof(float);
  std::array<float*, kSums> columns{};
  std::ranges::transform(features_, columns.begin(),
                         [&table](std::size_t feature) { return table.add_column(feature); });
  // Four candidates are turned from rows into columns at a time. The columns are padded, so the last four fit too.
  std::array<float, 4 * kSums> rows{}, turned{};
  for (std::size_t first = 0; first < items.size(); first += 4) {
    for (std::size_t at = 0; at < 4; ++at)
      std::ranges::copy(sums_of(items[std::min(first + at, items.size() - 1)]), &rows[at * kSums]);
    transpose(rows.data(), 4, kSums, turned.data());
    for (std::size_t sum = 0; sum < sums_.size(); ++sum)
      std::copy_n(&turned[4 * sums_[sum].sum], 4, columns[sum] + first);
  }
  const std::span<const float> values(columns[main_], table.padded_size());
  auto most = std::bit_cast<std::int32_t>(kTinyDivisor);  // Comparing the bits as integers lets the loop vectorise.
  for (const float value : values) most = std::max(most, std::bit_cast<std::int32_t>(value));
  const float per_most = 1 / std::bit_cast<float>(most);
  std::ranges::transform(values, table.add_column(share_), [per_most](float value) { return per_most * value; });
  table.offer_reason(reason_, table.column(share_));
  table.shared()[best_] = rough_log2(1 + sums_[main_].gain * std::bit_cast<float>(most)) / 4;
  for (std::size_t sum = 0; sum < sums_.size(); ++sum)
    table.take_logs(columns[sum], 1, sums_[sum].gain, sums_[sum].scale, 0);
}

void TransitionFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const CandidateTransitions& transitions = evidence.transitions_to(items);
  describe_sums(
      items, [&](ItemId item) -> auto& { return transitions.of(item); }, table);
}

void NeighborFeatures::describe(Evidence& evidence, std::span<const ItemId> items, FeatureTable& table) {
  const SeedLinks& links = evidence.links();
  describe_sums(
      items, [&](ItemId item) -> auto& { return links.of<NeighborSums>(item); }, table);
}

TransitionFeatures::TransitionFeatures(FeatureSchema& schema)
    : LinkFeatures(schema,
                   {{"after_last", TransitionSums::kAfterLast, 200, 0.33F, 0.5F},
                    {"after_recent", TransitionSums::kAfterRecent, 200, 0.33F, 1},
                    {"before_recent", TransitionSums::kBeforeRecent, 200, 0.33F},
                    {"next_of_last", TransitionSums::kNextOfLast, 200, 0.33F},
                    {"before_last", TransitionSums::kBeforeLast, 200, 0.33F},
                    {"after_second", TransitionSums::kAfterSecond, 200, 0.33F},
                    {"near", TransitionSums::kNear, 30, 0.33F},
                    {"near_seeds", TransitionSums::kLinks, 1, 0.4F},
                    {"near_users", TransitionSums::kNearUsers, 3, 0.33F},
                    {"next_recent", TransitionSums::kNextRecent, 200, 0.33F},
                    {"log_after_now", TransitionSums::kLogAfterNow, 0.05F, 2},
                    {"log_users_lately", TransitionSums::kLogUsersLately, 0.05F, 1.5F}},
                   {TransitionSums::kAfterRecent, Reason::kChosenAfter, "after_share", "best_after"}) {}

NeighborFeatures::NeighborFeatures(FeatureSchema& schema)
    : LinkFeatures(schema,
                   {{"similar_now", NeighborSums::kSimilarNow, 10, 0.33F, 0.5F},
                    {"similar_lately", NeighborSums::kSimilarLately, 10, 0.25F, 0.5F},
                    {"similar_votes", NeighborSums::kVotes, 1, 0.33F}},
                   {NeighborSums::kSimilarLately, Reason::kSimilar, "similar_share", "best_similar"}) {}

}  // namespace freshet
