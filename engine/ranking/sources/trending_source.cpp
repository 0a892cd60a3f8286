#include "engine/ranking/sources/trending_source.h"

namespace freshet {

void TrendingSource::propose(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kOfEachCount = 5;  // The six counts have different leaders, so this gives up to 30 items.
  std::array<ItemId, kOfEachCount> items{};
  std::size_t found = 0;
  for (std::size_t count = 0; count < DecayedCounts::kCounts; ++count) {
    std::span<const DecayedCounts::Entry> leaders = evidence.view.trending.established().leaders(count);
    for (std::size_t wanted = kOfEachCount; wanted > 0 && !leaders.empty();) {
      const std::size_t size = std::min(wanted, leaders.size());
      std::ranges::transform(leaders.first(size), items.begin(), &DecayedCounts::Entry::id);
      leaders = leaders.subspan(size);
      wanted -= candidates.propose(std::span(items).first(size), Reason::kTrending);
      if (count == DecayedCounts::kAllTime) found = kOfEachCount - wanted;
    }
  }
  if (found < kOfEachCount && evidence.eligibility.restriction() != nullptr)
    propose_within_filter(evidence, candidates);
}

void TrendingSource::propose_within_filter(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kWanted = 60;  // These are chosen by all-time popularity, so only some of them are trending.
  const Catalog& catalog = evidence.view.cells.catalog();
  most_used_.assign(kWanted, {Catalog::popularity_bucket_for(0), kNoId});  // A heap, with the least popular on top.
  evidence.eligibility.scan([&](ItemId item) {
    const std::uint8_t bucket = catalog.popularity_bucket(item);
    if (bucket <= most_used_.front().first || !evidence.eligibility.allows(item)) return true;
    std::ranges::pop_heap(most_used_, std::greater{});
    most_used_.back() = {bucket, item};
    std::ranges::push_heap(most_used_, std::greater{});
    return true;
  });
  for (const auto& [bucket, item] : most_used_) {
    if (item != kNoId) prefetch_line(&evidence.view.trending.established()[item]);
  }
  for (const auto& [bucket, item] : most_used_) {
    if (item != kNoId && !evidence.view.trending.established()[item].empty())
      candidates.propose({&item, 1}, Reason::kTrending);
  }
}

}  // namespace freshet
