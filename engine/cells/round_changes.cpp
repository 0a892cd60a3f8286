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
    if (keeps_items) chosen_items.push_back(change.item);
    if (change.before && change.item_users == 0) items_without_users.push_back(change.item);
    items_added = items_added || (change.after && change.item_users == 1);
  }
  const auto append = [](auto& to, const auto& more) { to.insert(to.end(), more.begin(), more.end()); };
  append(availability, delta.availability);
  append(removed_items, delta.eligibility);
  append(offered_items, delta.eligibility);
  append(described_items, delta.described);
  append(shown_users, delta.shown);
  items_added = items_added || !delta.eligibility.empty();
  if (!keeps_items) return;
  append(bought_items, delta.buyers_changed);
  const std::size_t before = bought_items.size();
  for (const PairChange& pair : delta.pairs) bought_items.insert(bought_items.end(), {pair.item, pair.other});
  if (bought_items.size() > before + 1000) sort_unique(bought_items);
}

void RoundChanges::finish(const Cells& cells) {
  for (std::vector<Id>* ids : {&acting_users, &described_items, &chosen_items, &bought_items}) sort_unique(*ids);
  sort_unique(availability);
  User scratch;
  std::erase_if(sort_unique(users_without_cells),
                [&](UserId user) { return cells.peek_user(user, scratch).history.cell_count() > 0; });
  std::ranges::copy(sort_unique(items_without_users), std::back_inserter(removed_items));
  std::erase_if(sort_unique(offered_items), [&](ItemId item) { return !cells.catalog().eligible(item); });
  std::erase_if(sort_unique(removed_items), [&](ItemId item) { return cells.catalog().eligible(item); });
}

void RoundChanges::clear() {
  choices.clear();
  availability.clear();
  for (std::vector<Id>* ids :
       {&outdated_users, &erased_users, &acting_users, &users_without_cells, &removed_items, &offered_items,
        &items_without_users, &shown_users, &described_items, &chosen_items, &bought_items})
    ids->clear();
  items_added = false;
}

}  // namespace freshet
