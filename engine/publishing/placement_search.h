#pragma once

#include <functional>
#include <vector>

#include "engine/ranking/pick.h"
#include "engine/store/tables.h"

namespace freshet {

// Finds the published lists that should now include an item which is new, or which the rules now treat differently. The
// only way to tell is to make a list again, so the search goes round the subjects (see ScenarioFeed) with a limited
// number of tries. Each list that gains one of the items earns more tries. So an item that belongs in many lists
// reaches them all, and any other item costs only a few hundred lists.
class PlacementSearch {
 public:
  PlacementSearch(Tables& tables, TableTag tag);

  // Both of these start a new lap of all subjects, from where the last lap has got to.
  void note_item(ItemId item, bool is_new, std::size_t subjects);
  void note_that_any_list_may_change(std::size_t subjects);

  bool is_under_way() const { return !new_items_.empty() || !likely_.empty() || (left_in_lap_ > 0 && tries_ > 0); }
  // Returns up to `most` distinct subjects to try. `likely_for` gives subjects whose lists may want a new item, and
  // these are tried first. `next_after` steps through all subjects in a cycle.
  std::vector<Id> take(std::size_t most, const std::function<std::vector<Id>(ItemId)>& likely_for,
                       const std::function<Id(Id)>& next_after);
  // Returns whether a subject's new list is worth publishing. Call it for each subject from `take` that this instance
  // owns.
  bool is_worth_publishing(std::span<const ItemId> published, std::span<const Pick> picks);

 private:
  SingleRecord record_;
  // The items that are searched for, with the newest last. Of very many, only the newest are kept, as a sample.
  std::vector<ItemId> items_, new_items_;
  std::vector<Id> likely_;
  std::uint64_t left_in_lap_ = 0, tries_ = 0;
  Id cursor_ = 0;
  bool any_change_counts_ = false;
  bool is_trying_likely_ = false;  // The subjects from `likely_for` use up no tries.
  std::vector<ItemId> sorted_items_;
};

}  // namespace freshet
