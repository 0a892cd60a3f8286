#include "engine/ranking/match_cache.h"

#include <algorithm>
#include <utility>

namespace freshet {

bool depends_on_request(const Condition& condition) {
  using enum Operand::Kind;
  return condition.has(kParameter) || condition.has(kSeedAttribute) || condition.has(kItemsAttribute);
}

std::shared_ptr<const ItemSet> MatchCache::matching(const Condition& condition, const Bindings& bindings) {
  // New scenarios raise the version too, so no address is taken for an old condition's.
  if (std::exchange(version_, catalog_.version()) != catalog_.version()) {
    entries_.clear();
    places_.clear();
  }
  const Time second = bindings.now / kSecond;
  if (const auto found = places_.find(&condition); found != places_.end()) {
    if (const Entry& entry = entries_[found->second]; entry.second.value_or(second) == second) return entry.items;
  }
  ++misses_;
  auto items = std::make_shared<const ItemSet>(items_matching(catalog_, condition, bindings));
  if (!depends_on_request(condition))
    keep({&condition, condition.has(Operand::Kind::kNow) ? std::optional(second) : std::nullopt, items});
  return items;
}

// Scenarios are published in turn. If the oldest entry made way, one condition too many would make every look-up miss,
// so one is drawn.
void MatchCache::keep(Entry entry) {
  constexpr std::size_t kLeastEntries = 32;
  const auto [found, is_new] = places_.try_emplace(entry.condition, entries_.size());
  std::size_t place = found->second;
  if (is_new && entries_.size() < std::max(kLeastEntries, most_bytes_ / (catalog_.size() / 8 + sizeof(ItemSet)))) {
    entries_.emplace_back();
  } else if (is_new) {
    place = found->second = random_.below(entries_.size());
    places_.erase(entries_[place].condition);
  }
  entries_[place] = std::move(entry);
}

}  // namespace freshet
