#pragma once

#include "engine/models/view.h"

namespace freshet {

// Tells a feed what the passing of time has changed for rules that name `now`.
class RuleClock {
 public:
  struct Changes {
    std::vector<ItemId> items;  // For which a comparison with `now` has turned.
    bool any_list = false;      // One also names the list's own item, so what it matches differs from list to list.
  };

  RuleClock(const View& view, Tables& tables, TableTag tag);

  // Whether it is time to `advance`, for a scenario that depends on `now`.
  bool is_due() const;
  Changes advance(std::span<const Scenario* const> scenarios);

 private:
  void compare_times(const Condition& condition, Time now, Changes& changes) const;

  const View& view_;
  SingleRecord record_;
  Time followed_until_ = kNever;
};

}  // namespace freshet
