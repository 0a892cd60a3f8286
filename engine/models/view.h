#pragma once

#include <atomic>

#include "engine/models/content/field_weights.h"
#include "engine/models/exploration_tally.h"
#include "engine/models/feedback/feedback.h"
#include "engine/models/ncf/ncf.h"
#include "engine/models/neighbors/neighbors.h"
#include "engine/models/popular/popularity_model.h"
#include "engine/models/recent/arrivals.h"
#include "engine/models/sequence/sequence_model.h"
#include "engine/models/together/order_pairs.h"
#include "engine/models/transitions/transition_counts.h"
#include "engine/models/trending/trending.h"

namespace freshet {

// A read-only view of all the state that lists are made from. Models that are off are null. Any thread may read through
// it while the owner changes nothing.
struct View {
  const EngineSettings& settings;
  const std::uint64_t& seq;
  const Cells& cells;
  const Neighbors& item_neighbors;
  const Neighbors* user_neighbors;
  const TransitionCounts* transitions;
  const Trending& trending;
  const Ncf* ncf;
  const Scenarios& scenarios;
  const OrderPairs& order_pairs;
  const PopularityModel& popularity;
  const FieldWeights& field_weights;
  const SequenceModel* sequence;
  const Arrivals& arrivals;
  const Feedback& feedback;
  ExplorationTally& exploration;
  const std::atomic<Time>& wall_clock;  // kNever until Models::set_wall_clock is called.

  // Adds a list that is served or published to the exploration statistics.
  void count_entries(const Scenario& scenario, EntryCounts::Count EntryCounts::*way, const List& list) const {
    if (feedback.position_bias().is_shown(cells.number_of(scenario))) exploration.count(scenario.name, way, list);
  }

  // Returns the value of `now` in conditions, for a request that gives no time.
  Time now() const {
    const Time wall = wall_clock.load(std::memory_order_relaxed);
    return wall != kNever ? wall : cells.clock().newest();
  }
};

}  // namespace freshet
