#pragma once

#include <string>

#include "engine/cells/cell.h"
#include "engine/cells/feedback_notes.h"

namespace freshet {

// A list draws on this many of a user's newest cells that show interest. Older ones add little to a guess at the next
// choice, and each costs as much as a new one.
inline constexpr std::size_t kSeeds = 12;
// A user with more cells is taken for a robot, from which nothing is learned about what people choose next.
inline constexpr std::size_t kMostCellsOfAPerson = 2000;

// A cell was `before` and is now `after`; one of them may be absent. The rest is as it stood just then.
struct CellChange {
  UserId user = 0;
  ItemId item = 0;
  std::optional<Cell> before, after;
  std::uint32_t user_cells = 0, item_users = 0;
  // Where the user went from one cell to two, or back: the cell that did not change.
  std::optional<Cell> other;
  Time present = 0;
  bool is_late = false;
  bool was_seed = false;  // For a cell that ended: it may have been one of the user's seeds.
};

// A cell joined (+1) or left (-1) the user's `max_history` newest.
struct SequenceChange {
  static constexpr std::size_t kContext = 9;

  UserId user = 0;
  int sign = 0;
  // In Delta::sequences: the cell, with up to kContext of the user's on either side.
  std::uint32_t first = 0, at = 0, end = 0;
};

// The events of a cell changed, and some of them are of a kind that is watched.
struct FactsChange {
  ItemId item = 0;
  std::uint32_t before = 0, after = 0, end = 0;  // In Delta::facts.
};

// One more user (+1), or one fewer, has had the two in one order.
struct PairChange {
  ItemId item = 0, other = 0;
  int sign = 0;
};

// What a step of a round changed, in order. It owns its data, and a step ends once it is full.
struct Delta {
  std::vector<CellChange> cells;
  std::vector<SequenceChange> steps;
  std::vector<Cell> sequences;
  std::vector<FactsChange> fact_changes;
  std::vector<Fact> facts;
  std::vector<PairChange> pairs;
  std::vector<FeedbackNote> feedback;
  std::vector<ContextKey> contexts;
  std::vector<std::string> availability;  // Items that became available, or ceased to be.
  std::vector<ItemId> eligibility;        // The same for being eligible, where no cell was the cause.
  std::vector<ItemId> described, buyers_changed;
  std::vector<UserId> shown;    // They had an impression.
  std::vector<UserId> acting;   // They sent an event, whether or not it changed anything.
  std::vector<UserId> emptied;  // They were left without cells, if only for a while.
  std::vector<UserId> erased;   // A `delete_user` took something away; they may still have later cells.
  std::size_t work = 0;         // Events, users and checks that were looked at.
  bool is_rebuild = false;      // The cells are not new, but counted anew.

  bool is_full() const { return work >= 256 || cells.size() >= 4096 || pairs.size() >= 65'536; }

  void clear() {
    cells.clear();
    steps.clear();
    sequences.clear();
    fact_changes.clear();
    facts.clear();
    pairs.clear();
    feedback.clear();
    contexts.clear();
    availability.clear();
    for (std::vector<Id>* ids : {&eligibility, &described, &buyers_changed, &shown, &acting, &emptied, &erased})
      ids->clear();
    work = 0;
    is_rebuild = false;
  }
};

}  // namespace freshet
