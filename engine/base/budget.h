#pragma once

#include <cstddef>
#include <cstdint>

namespace freshet {

// How much a round, or a step between rounds, does beyond what its events strictly need. It follows from counts alone,
// never from a clock or a cache, so a replay repeats it. Rounds grow when the engine falls behind, so a larger round
// gets less for each event. Work gives way in this order:
//
// 1. Idle users' lists are refreshed for only one event in 128.
// 2. The ranker is shown ever fewer of the round's choices.
// 3. In a bulk round, an item's neighbours are ranked once half of its cells have changed, not a sixteenth.
// 4. In a bulk round among many users, waiting neighbour lists get an eighth of their usual work.
//
// The cells, the statistics and the lists of the round's own users never give way. What is put off waits for a sweep.
struct Budget {
  // What a budget depends on.
  struct Load {
    std::size_t events = 0;
    std::uint64_t seq = 0;           // After the round.
    std::uint64_t interactions = 0;  // Before the round.
    std::uint64_t users = 0;
    bool puts_nothing_off = false;  // As by neighbors.pace=every_round.
  };

  static Budget for_round(const Load& load);
  // For the models, when the ranker is about to be shown a choice in the middle of a round.
  Budget before_an_example() const;
  // For the models, when their notes have grown too large in the middle of a round.
  Budget only_notes() const;
  // Some milliseconds of the work that rounds have put off.
  static Budget for_sweep_step(const Load& load);
  static Budget unlimited(const Load& load);

  // A sweep has at most so many steps of each kind, so that every kind soon has its turn again.
  static constexpr std::size_t kUpkeepStepsOfASweep = 256, kListStepsOfASweep = 256, kEmbeddingStepsOfASweep = 16;
  // Rounds can save up so much `neighbor_work`, so that a few changes after a lull go out at once.
  static constexpr std::int64_t kMostSavedNeighborWork = 100'000;
  // When the ranker is shown a choice, a model may lack one part in so many of all interactions. Neighbour lists are as
  // stale as that in a live engine too.
  static constexpr std::size_t kLagOfNeighbors = 16, kLagOfOtherModels = 128;

  // The place of the first interaction of the round that the ranker may learn from.
  std::size_t first_example() const;
  // How many to pass over after the example at this place, whose user has so many cells.
  std::size_t gap_after_example(std::size_t place, std::size_t cells) const;
  // For a feed that has just made so many of its `waiting_lists`.
  std::size_t idle_lists(std::size_t waiting_lists_made) const;

  Load load;
  bool is_bulk = false;         // More events follow at once, so speed counts and pauses do not.
  bool has_many_users = false;  // They do not fit the caches, so reading them at random is slow.

  // Learning.
  std::size_t expired_cells = 0, stray_raters = 0;
  bool learns = true;  // Otherwise a model only keeps its notes small.
  // A stale row of neighbours is ranked at once if one part in so many of its cells has changed.
  std::int64_t changed_part = 0;
  bool ranks_large_rows = false;  // Otherwise, where there are sweeps, they are left to those.
  bool ranks_all_rows = false;

  // Publishing, for each feed.
  std::size_t waiting_lists = 0, searched_lists = 0, embedding_lists = 0;
  std::int64_t neighbor_work = 0;  // In pairs of cells.
  std::size_t released_items = 0;
};

}  // namespace freshet
