#pragma once

#include "engine/models/view.h"

namespace freshet {

// Tells a feed which items are affected as time passes, for rules that compare with `now`.
class RuleClock {
 public:
  struct Changes {
    std::vector<ItemId> items;  // The items for which a comparison with `now` has changed its result.
    // Set if such a comparison also refers to the list's own item, so that any list may have changed.
    bool any_list = false;
  };

  RuleClock(const View& view, Tables& tables, TableTag tag);

  // Whether it is time to call `advance`. This matters only for a scenario that depends on `now`.
  bool is_due() const;
  Changes advance(std::span<const Scenario* const> scenarios);

 private:
  void compare_times(const Condition& condition, Time now, Changes& changes) const;

  const View& view_;
  SingleRecord record_;
  Time last_advanced_to_ = kNever;
};

}  // namespace freshet
