#pragma once

#include <string>

#include "engine/cells/cell.h"
#include "engine/cells/feedback_notes.h"

namespace freshet {

// A list is built from the user's *seeds*: this many of their newest cells that show interest. Older cells say little
// about the next choice, and cost as much as recent ones.
inline constexpr std::size_t kSeeds = 12;
// A user with more cells is treated as a bot, and is left out when learning what people choose next.
inline constexpr std::size_t kMostCellsOfAPerson = 2000;

// A cell changed from `before` to `after`, one of which may be absent. The other fields are as of just after the
// change.
struct CellChange {
  UserId user = 0;
  ItemId item = 0;
  std::optional<Cell> before, after;
  std::uint32_t user_cells = 0, item_users = 0;
  // If the user went from one cell to two, or from two to one, this is the cell that did not change.
  std::optional<Cell> other;
  Time present = 0;
  bool is_late = false;
  bool was_seed = false;  // Set if the cell was removed, and may have been one of the user's seeds.
};

// A cell joined (+1) or left (-1) the user's `max_history` newest cells.
struct SequenceChange {
  static constexpr std::size_t kContext = 9;

  UserId user = 0;
  int sign = 0;
  // Indexes into Delta::sequences. The cell is at `at`, with up to kContext of the user's cells on either side.
  std::uint32_t first = 0, at = 0, end = 0;
};

// The facts of a cell changed, and some of them are of a watched kind (CellStore::watch).
struct FactsChange {
  ItemId item = 0;
  // In Delta::facts, the old facts are [before, after) and the new ones [after, end).
  std::uint32_t before = 0, after = 0, end = 0;
};

// One more user (+1), or one fewer (-1), has bought the two items in one order.
struct PairChange {
  ItemId item = 0, other = 0;
  int sign = 0;
};

// The changes that one step of a round made to the cells, in order. A delta owns its data. A step ends once it is full.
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
  std::vector<ItemId> eligibility;        // Items whose eligibility may have changed, other than through a cell.
  std::vector<ItemId> described, buyers_changed;
  std::vector<UserId> shown;    // Users who had an impression.
  std::vector<UserId> acting;   // Users who sent an event, whether or not it changed anything.
  std::vector<UserId> emptied;  // Users who were left without cells, if only for a while.
  std::vector<UserId> erased;   // Users who lost data to a `delete_user`. They may still have later cells.
  std::size_t work = 0;         // How many events, users and expiry checks were processed.
  bool is_rebuild = false;      // Set if the cells are not new, but are being recounted.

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
