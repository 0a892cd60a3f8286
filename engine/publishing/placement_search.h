#pragma once

#include <functional>
#include <vector>

#include "engine/ranking/pick.h"
#include "engine/store/tables.h"

namespace freshet {

// Looks for the published lists that should take in items which are new, or which the rules now treat otherwise. Only
// making a list can tell, so it goes round the subjects for as long as that pays: each list that takes one of the
// items buys further tries. An item that belongs in many lists reaches them all, and any other costs a few hundred.
class PlacementSearch {
 public:
  PlacementSearch(Tables& tables, TableTag tag);

  // Each starts a new lap of the subjects, from where the last has got to.
  void note_item(ItemId item, bool is_new, std::size_t subjects);
  void note_that_any_list_may_change(std::size_t subjects);

  bool is_under_way() const { return !new_items_.empty() || !likely_.empty() || (left_in_lap_ > 0 && tries_ > 0); }
  // Up to `most` subjects, each once. `likely_for` names some whose lists may want a new item, and they come first.
  // `next_after` goes round all.
  std::vector<Id> take(std::size_t most, const std::function<std::vector<Id>(ItemId)>& likely_for,
                       const std::function<Id(Id)>& next_after);
  // For each that was taken, unless its list is another instance's: whether that is worth publishing.
  bool judge(std::span<const ItemId> published, std::span<const Pick> picks);

 private:
  SingleRecord record_;
  std::vector<ItemId> items_, new_items_;  // The newest, last. Of a great many, these stand for the rest.
  std::vector<Id> likely_;
  std::uint64_t left_in_lap_ = 0, tries_ = 0;
  Id cursor_ = 0;
  bool any_change_counts_ = false;
  bool is_trying_likely_ = false;  // Those cost no try.
  std::vector<ItemId> sorted_items_;
};

}  // namespace freshet
