#include "engine/publishing/rule_clock.h"

#include <cstdlib>

#include "engine/ranking/matching.h"

namespace freshet {

RuleClock::RuleClock(const View& view, Tables& tables, TableTag tag)
    : view_(view), record_(tables, tag, [this](ByteWriter& out) { out.put(last_advanced_to_); }) {
  record_.load([this](ByteReader& in) { in.get(last_advanced_to_); });
}

// Event time is followed to the second, so that the lists are exact when a log ends. The wall clock is checked less
// often.
bool RuleClock::is_due() const {
  constexpr Time kSecondsBetweenWallChecks = 15;
  const bool is_wall_clock = view_.wall_clock.load(std::memory_order_relaxed) != kNever;
  return std::abs(view_.now() / kSecond - last_advanced_to_ / kSecond) >=
         (is_wall_clock ? kSecondsBetweenWallChecks : 1);
}

RuleClock::Changes RuleClock::advance(std::span<const Scenario* const> scenarios) {
  const Time now = view_.now();
  Changes changes;
  for (const Scenario* scenario : scenarios) {
    for (const Condition* condition : scenario->conditions()) compare_times(*condition, now, changes);
  }
  last_advanced_to_ = now;
  sort_unique(changes.items);
  return changes;
}

// Each comparison is checked separately, since an item may have met the whole condition briefly between the two times.
void RuleClock::compare_times(const Condition& condition, Time now, Changes& changes) const {
  for (const Condition& part : condition.parts) compare_times(part, now, changes);
  if (!condition.parts.empty() || !condition.has(Operand::Kind::kNow)) return;
  if (condition.has(Operand::Kind::kSeedAttribute) || condition.has(Operand::Kind::kItemsAttribute)) {
    changes.any_list = true;
    return;
  }
  ItemSet turned = items_matching(view_.cells.catalog(), condition, {.now = last_advanced_to_});
  ItemSet present = items_matching(view_.cells.catalog(), condition, {.now = now});
  std::ranges::transform(turned.words(), present.words(), turned.words().begin(), std::bit_xor{});
  turned.visit_while([&changes](ItemId item) {
    changes.items.push_back(item);
    return true;
  });
}

}  // namespace freshet
