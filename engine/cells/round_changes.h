#pragma once

#include "engine/cells/cells.h"

namespace freshet {

// What the deltas of one round come to, for those who act once a round.
struct RoundChanges {
  std::vector<std::pair<UserId, ItemId>> choices;  // New cells that are no dislike.
  std::vector<UserId> outdated_users;              // Their lists may give an item as a reason that they no longer have.
  std::vector<UserId> erased_users, shown_users;
  // After `finish`, these are sorted and hold nothing twice.
  std::vector<UserId> acting_users, users_without_cells;
  std::vector<std::string> availability;
  std::vector<ItemId> removed_items;                  // No longer eligible.
  std::vector<ItemId> offered_items;                  // Eligible anew, for their description.
  std::vector<ItemId> deserted_items;                 // They were left without users, if only for a while.
  std::vector<ItemId> described_items, chosen_items;  // Their descriptions changed, or their cells.
  std::vector<ItemId> bought_items;                   // Their buyers changed, or what they were bought with.
  bool items_added = false;                           // Some may have become eligible.
  bool keeps_items = false;                           // Without it, `chosen_items` and `bought_items` stay empty.

  void add(const Delta& delta);
  // Drops what the rest of the round undid.
  void finish(const Cells& cells);
  void clear();
};

}  // namespace freshet
