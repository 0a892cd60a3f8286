#include "engine/ranking/sources/link_sources.h"

#include <bit>

namespace freshet {

template <class Sums>
void LinkSource::propose_strongest(Evidence& evidence, typename Sums::Sum strength, std::size_t count, Reason reason,
                                   Candidates& candidates) {
  const std::span<const ItemId> linked = evidence.links().items();
  const std::span<const std::uint16_t> best =
      top_.find(linked.size(), count,
                [sums = evidence.links().all<Sums>().data(), strength,
                 allowed = evidence.links_allowed().data()](std::size_t at) {
                  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(sums[at][strength]) * allowed[at]);
                });
  items_.clear();
  // If many items tie at the cutoff, prefer those that the newest seeds link to.
  for (const std::size_t at : best) {
    if (items_.size() < 2 * count || !top_.is_on_last_step(at)) items_.push_back(linked[at]);
  }
  candidates.propose_allowed(items_, reason);
}

void TransitionSource::propose(Evidence& evidence, Candidates& candidates) {
  constexpr std::size_t kWanted = 40;  // This source finds most of what users go on to choose.
  propose_strongest<FollowerSums>(evidence, FollowerSums::kAfterRecent,
                                  std::max(kWanted, evidence.view.settings.recommend.k), Reason::kChosenAfter,
                                  candidates);
}

void NeighborSource::propose(Evidence& evidence, Candidates& candidates) {
  // A long history has enough transitions, and neighbours add little to them.
  constexpr std::size_t kForAShortHistory = 30, kForALongHistory = 10;
  const std::size_t wanted = evidence.seeds().size() < kSeeds ? kForAShortHistory : kForALongHistory;
  propose_strongest<NeighborSums>(evidence, NeighborSums::kSimilarLately,
                                  std::max(wanted, evidence.view.settings.recommend.k), Reason::kSimilar, candidates);
}

}  // namespace freshet
