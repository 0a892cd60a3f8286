#include "engine/cells/round_changes.h"

#include "engine/base/id_marks.h"

namespace freshet {

void RoundChanges::add(const Delta& delta) {
  users_without_cells.insert(users_without_cells.end(), delta.emptied.begin(), delta.emptied.end());
  if (delta.is_rebuild) return;
  acting_users.insert(acting_users.end(), delta.acting.begin(), delta.acting.end());
  erased_users.insert(erased_users.end(), delta.erased.begin(), delta.erased.end());
  for (const CellChange& change : delta.cells) {
    if (!change.before && !change.after->disliked()) choices.emplace_back(change.user, change.item);
    if (change.was_seed) outdated_users.push_back(change.user);
    if (change.before && change.item_users == 0) removed_items.push_back(change.item);
    items_added = items_added || (change.after && change.item_users == 1);
  }
  for (const AvailabilityChange& change : delta.availability) {
    availability.push_back(change.name);
    if (change.item == kNoId) continue;
    removed_items.push_back(change.item);
    items_added = true;
  }
}

void RoundChanges::finish(const Cells& cells) {
  sort_unique(acting_users);
  sort_unique(availability);
  User scratch;
  std::erase_if(sort_unique(users_without_cells),
                [&](UserId user) { return cells.peek_user(user, scratch).history.cell_count() > 0; });
  std::erase_if(sort_unique(removed_items), [&](ItemId item) { return cells.catalog().eligible(item); });
}

void RoundChanges::clear() {
  choices.clear();
  availability.clear();
  for (std::vector<Id>* ids : {&outdated_users, &erased_users, &acting_users, &users_without_cells, &removed_items})
    ids->clear();
  items_added = false;
}

}  // namespace freshet
