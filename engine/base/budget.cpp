#include "engine/base/budget.h"

#include <algorithm>

namespace freshet {
namespace {

// With rounds this small, the engine has time to spare.
constexpr std::size_t kMostEventsOfAQuietRound = 8;
// A larger round is a bulk round: the engine is behind, so whatever it publishes is soon out of date.
constexpr std::size_t kMostEventsOfALiveRound = 2500;
constexpr std::uint64_t kManyUsers = 1 << 18;

// Ranking a row only after a fixed share of it has changed bounds the cost of an event, however large the row is. Bulk
// rounds wait longer, since the next round will change the same rows again.
constexpr std::int64_t kChangedPartWhenLive = 16, kChangedPartInBulk = 2;
// In a quiet round, an event pays an eighth of the cost of publishing a neighbour list. It pays less under load, and
// least where lists are expensive to recompute.
constexpr std::int64_t kNeighborWorkWhenQuiet = 256, kNeighborWorkUnderLoad = 128, kLeastNeighborWork = 32;

// This is more than one, so that the upkeep which events cause never piles up.
constexpr std::size_t kUpkeepPerEvent = 2;
constexpr std::size_t kSearchedListsPerEvent = 16, kEventsPerEmbeddingList = 32;
// Under load, idle users' lists are refreshed in proportion to the events.
constexpr std::size_t kIdleListsWhenQuiet = 2, kEventsPerIdleList = 128;

// Each of these amounts takes from one to a few milliseconds.
constexpr std::size_t kExpiredCellsPerStep = 1000, kReleasedItemsPerStep = 1024;
constexpr std::size_t kListsPerStep = 32, kSearchedListsPerStep = 1024;
constexpr std::int64_t kNeighborWorkPerStep = 50'000;

// Each training example costs a list and a gradient step, so a large round samples examples at growing intervals.
constexpr std::size_t kInteractionsPerLongerGap = 5000, kLongestGap = 31;
// Users with shorter histories are sampled more often. Each tells less, and the ranker measurably needs more of them.
constexpr std::size_t kCellsOfALongHistory = 40;
// A click on a list is cheap to learn from, and clicks are scarce, so even a bulk round takes this many times more.
constexpr std::size_t kClicksPerExample = 4;
// After this many interactions the ranker only has to follow drift, so even small rounds sample fewer examples.
constexpr std::uint64_t kInteractionsOfAYoungRanker = 250'000, kSparseInterval = 4;
// The ranker that a backfill or a backlog leaves behind is shaped by its last stretch. So examples are sparse while
// much is still to come, and grow denser towards the end.
constexpr std::uint64_t kLastStretch = 200'000, kDistancePerLongerGap = 10'000, kLongestGapAtTheEnd = 6;
// When the ranker trains on an example, a model may be behind by one part in this many of all interactions so far.
// Far from the end of a backfill, those to come count too. Neighbour lists are allowed more, since they are that stale
// in a live engine too.
constexpr std::size_t kLagOfNeighbors = 16, kLagOfOtherModels = 128;

// Returns one for every `events` events. Rounds that are smaller than that take turns.
std::size_t share_of(const Budget::Load& load, std::size_t events) {
  return (load.seq % events + load.events) / events;
}

std::uint64_t distance_from_end(const Budget::Load& load) {
  return load.interactions_to_come - std::min(load.interactions_to_come, kLastStretch);
}

}  // namespace

Budget Budget::for_round(const Load& load) {
  const bool is_bulk = load.events > kMostEventsOfALiveRound, has_many_users = load.users > kManyUsers;
  const std::int64_t work_per_event = load.events <= kMostEventsOfAQuietRound ? kNeighborWorkWhenQuiet
                                      : is_bulk && has_many_users             ? kLeastNeighborWork
                                                                              : kNeighborWorkUnderLoad;
  const std::size_t upkeep = kUpkeepPerEvent * load.events;
  Budget budget{.load = load,
                .is_bulk = is_bulk,
                .has_many_users = has_many_users,
                .expired_cells = kExpiredCellsPerStep + upkeep,
                .outlier_raters = kExpiredCellsPerStep + upkeep,
                .caches_sums = !load.defers_lists || load.defers_nothing,
                .changed_part = is_bulk || load.defers_lists ? kChangedPartInBulk : kChangedPartWhenLive,
                .ranks_large_rows = is_bulk,
                .waiting_lists = upkeep,
                .searched_lists = kSearchedListsPerEvent * load.events,
                .embedding_lists = share_of(load, kEventsPerEmbeddingList),
                .neighbor_work = work_per_event * static_cast<std::int64_t>(load.events),
                .released_items = kReleasedItemsPerStep + upkeep};
  if (load.defers_lists) budget.embedding_lists = budget.neighbor_work = 0;
  if (!load.defers_nothing) return budget;
  budget.expired_cells = budget.outlier_raters = budget.embedding_lists = SIZE_MAX;
  budget.ranks_large_rows = budget.ranks_all_rows = true;
  budget.neighbor_work = INT64_MAX;
  return budget;
}

std::optional<Budget> Budget::before_example(std::size_t place, LastUpdates& last) const {
  const auto take_turn = [&](std::size_t& updated_at, std::size_t lag) {
    // The updates cut a round into equal parts. A model's job then takes about as long as the owner's next part.
    const std::size_t most_behind = 1 + (load.interactions + place + distance_from_end(load)) / lag,
                      part = load.events / (1 + load.events / most_behind);
    const bool is_due = place - updated_at > part && load.events > most_behind && load.events - place > part / 2;
    if (is_due) updated_at = place;
    return is_due;
  };
  if (!take_turn(last.others, kLagOfOtherModels)) return std::nullopt;
  return Budget{.load = load,
                .has_many_users = has_many_users,
                .updates_neighbors = take_turn(last.neighbors, kLagOfNeighbors),
                .caches_sums = caches_sums,
                .changed_part = kChangedPartInBulk,
                .ranks_large_rows = true};
}

Budget Budget::flush_only() const {
  return {.load = load,
          .has_many_users = has_many_users,
          .learns = false,
          .caches_sums = caches_sums,
          .changed_part = kChangedPartInBulk};
}

Budget Budget::for_sweep_step(const Load& load) {
  return {.load = load,
          .has_many_users = load.users > kManyUsers,
          .expired_cells = kExpiredCellsPerStep,
          .outlier_raters = SIZE_MAX,
          .changed_part = kChangedPartInBulk,
          .ranks_all_rows = load.defers_nothing,
          .waiting_lists = kListsPerStep,
          .searched_lists = kSearchedListsPerStep,
          .embedding_lists = kListsPerStep,
          .neighbor_work = kNeighborWorkPerStep,
          .released_items = kReleasedItemsPerStep};
}

Budget Budget::unlimited(const Load& load) {
  Load whole = load;
  whole.defers_nothing = true;
  Budget budget = for_round(whole);
  budget.caches_sums = !load.defers_lists;
  budget.released_items = SIZE_MAX;
  return budget;
}

std::size_t Budget::first_example() const {
  return load.interactions < kInteractionsOfAYoungRanker ? 0 : -load.interactions % kSparseInterval;
}

std::size_t Budget::gap_after_example(std::size_t place, std::size_t cells) const {
  const std::size_t by_age =
      std::min<std::size_t>((load.interactions + place) / kInteractionsPerLongerGap, kLongestGap);
  const std::size_t usual = by_age * std::min(kCellsOfALongHistory, cells) / kCellsOfALongHistory;
  if (!load.defers_lists) return usual;
  return std::clamp<std::size_t>(usual, distance_from_end(load) / kDistancePerLongerGap,
                                 kLongestGapAtTheEnd + load.interactions_to_come / kDistancePerLongerGap);
}

std::size_t Budget::gap_after_click(std::size_t place) const {
  return is_bulk ? gap_after_example(place, kCellsOfALongHistory) / kClicksPerExample : 0;
}

std::size_t Budget::idle_lists(std::size_t waiting_lists_made) const {
  return std::min(waiting_lists - waiting_lists_made,
                  load.events <= kMostEventsOfAQuietRound ? kIdleListsWhenQuiet : share_of(load, kEventsPerIdleList));
}

}  // namespace freshet
