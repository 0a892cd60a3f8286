#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace freshet {

// Limits how much deferrable work a round, or a step between rounds, may do. A budget depends only on counts, never on
// a clock or a cache, so a replay gets the same budgets. Rounds grow when the engine falls behind, so a larger round
// gets less for each event. Work is cut back in this order:
//
// 1. Fewer idle users' lists are refreshed, and fewer waiting neighbour lists are published.
// 2. The ranker trains on fewer of the round's interactions, and on fewest at the start of a long backlog.
// 3. In a bulk round, an item's neighbours are ranked again once half of its cells have changed, not a sixteenth.
// 4. In a bulk round with many users, waiting neighbour lists get a quarter of that work.
// 5. In a backlog or a backfill, no list is made. The lists that the round changed wait, and are made once.
//
// Updates to the cells and the statistics are never deferred. Deferred work is done by later rounds, or by a sweep
// (Engine::begin_sweep).
struct Budget {
  // The inputs from which a budget is computed.
  struct Load {
    std::size_t events = 0;
    std::uint64_t seq = 0;                   // The count of records after the round.
    std::uint64_t interactions = 0;          // The count of interactions before the round.
    std::uint64_t interactions_to_come = 0;  // How many will follow the round before any list is made.
    std::uint64_t users = 0;
    bool defers_nothing = false;  // Set by neighbors.pace=every_round.
    bool defers_lists = false;    // More rounds follow at once, so nobody would read the lists of this one.
  };

  static Budget for_round(const Load& load);
  // The places among the round's interactions at which the models were last updated.
  struct LastUpdates {
    std::size_t neighbors = 0, others = 0;
  };
  // The budget for updating the models just before the ranker trains on the example at `place`, or nothing if they are
  // fresh enough. It moves `last` on accordingly.
  std::optional<Budget> before_example(std::size_t place, LastUpdates& last) const;
  // The budget for making the models flush their buffered changes, when those grow too large in the middle of a round.
  Budget flush_only() const;
  // The budget for a few milliseconds of the work that rounds have deferred.
  static Budget for_sweep_step(const Load& load);
  static Budget unlimited(const Load& load);

  // The most steps of each kind in one sweep. These limits keep one kind of work from starving the others.
  static constexpr std::size_t kUpkeepStepsOfASweep = 256, kListStepsOfASweep = 256, kEmbeddingStepsOfASweep = 16;
  // The most unused `neighbor_work` that rounds can save up, so that a few changes after a lull are published at once.
  static constexpr std::int64_t kMostSavedNeighborWork = 100'000;

  // The index of the first of the round's interactions that the ranker may train on.
  std::size_t first_example() const;
  // How many interactions to skip after the training example at index `place`, whose user has `cells` cells.
  std::size_t gap_after_example(std::size_t place, std::size_t cells) const;
  // How many interactions to skip after a click on a list, before the click ranker trains on another.
  std::size_t gap_after_click(std::size_t place) const;
  // How many idle users' lists a feed may refresh, after it has made `waiting_lists_made` of its `waiting_lists`.
  std::size_t idle_lists(std::size_t waiting_lists_made) const;

  Load load;
  bool is_bulk = false;         // The round is large, so throughput matters and latency does not.
  bool has_many_users = false;  // The users do not fit in the caches, so reading them at random is slow.

  // The limits on learning.
  std::size_t expired_cells = 0, outlier_raters = 0;
  bool learns = true;  // If false, a model only flushes its buffered changes.
  bool updates_neighbors = true;
  // Cached sums pay off only for a row of neighbours that is ranked often, and that is when it is published.
  bool caches_sums = true;
  // A stale row of neighbours is ranked at once when the changed share of its cells reaches 1 / `changed_part`.
  std::int64_t changed_part = 0;
  bool ranks_large_rows = false;  // If false, rows that are expensive to rank are left to sweeps, if any run.
  bool ranks_all_rows = false;

  // The limits on publishing. Each feed gets the whole amount.
  std::size_t waiting_lists = 0, searched_lists = 0, embedding_lists = 0;
  std::int64_t neighbor_work = 0;  // Measured in pairs of cells.
  std::size_t released_items = 0;
};

}  // namespace freshet
