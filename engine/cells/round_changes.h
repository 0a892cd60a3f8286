#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// A summary of all the deltas of one round, for the code that runs once a round.
struct RoundChanges {
  std::vector<std::pair<UserId, ItemId>> choices;  // The new cells, except dislikes.
  std::vector<UserId> outdated_users;  // Users who lost a seed, which their lists may still give as a reason.
  std::vector<UserId> erased_users, shown_users;
  // After `finish`, the next three are sorted and have no duplicates.
  std::vector<UserId> acting_users, users_without_cells;
  std::vector<std::string> availability;
  std::vector<ItemId> removed_items;                  // Items that are no longer eligible.
  std::vector<ItemId> offered_items;                  // Items that became eligible through their description.
  std::vector<ItemId> items_without_users;            // Items left without users, if only for a while.
  std::vector<ItemId> described_items, chosen_items;  // Items whose description changed, and items whose cells did.
  std::vector<ItemId> bought_items;                   // Items whose buyers or co-purchases changed.
  bool items_added = false;                           // Whether some item may have become eligible.
  bool keeps_items = false;                           // If false, `chosen_items` and `bought_items` stay empty.

  void add(const Delta& delta);
  // Call it at the end of the round. It drops the changes that later events of the round undid.
  void finish(const Cells& cells);
  void clear();
};

}  // namespace freshet
