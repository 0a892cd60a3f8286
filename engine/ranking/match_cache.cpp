#include "engine/ranking/match_cache.h"

#include <algorithm>
#include <utility>

namespace freshet {
namespace {

// Longer values, such as a list of muted authors, are unique to one user. Caching them would only evict other entries.
constexpr std::size_t kLongestSharedTraits = 64;

bool depends_on_params_or_items(const Condition& condition) {
  using enum Operand::Kind;
  return condition.has(kParameter) || condition.has(kSeedAttribute) || condition.has(kItemsAttribute);
}

// Encodes the user's values that the condition refers to. Different values always give different strings.
std::string encode_traits(const Condition& condition, const Bindings& bindings) {
  std::string spelling;
  for (const Operand::Kind kind : {Operand::Kind::kUserAttribute, Operand::Kind::kContextValue}) {
    for (const Operand& operand : condition.operands(kind)) {
      if (const AttributeValue* value = bindings.trait(operand)) {
        spelling += static_cast<char>('a' + static_cast<int>(value->type));
        for (const std::string& text : value->texts)
          spelling.append(std::to_string(text.size())).append(":").append(text);
      }
      spelling += ';';
    }
  }
  return spelling;
}

}  // namespace

bool depends_on_request(const Condition& condition) {
  return depends_on_params_or_items(condition) || depends_on_traits(condition);
}

std::shared_ptr<const ItemSet> MatchCache::matching(const Condition& condition, const Bindings& bindings) {
  // Changing the scenarios also raises the version, so a new condition is never mistaken for an old one at its address.
  if (std::exchange(version_, catalog_.version()) != catalog_.version()) {
    entries_.clear();
    places_.clear();
  }
  const Time second = bindings.now / kSecond;
  Key key{&condition, encode_traits(condition, bindings)};
  if (const auto found = places_.find(key); found != places_.end()) {
    if (const Entry& entry = entries_[found->second]; entry.second.value_or(second) == second) return entry.items;
  }
  ++misses_;
  auto items = std::make_shared<const ItemSet>(items_matching(catalog_, condition, bindings));
  if (!depends_on_params_or_items(condition) && key.second.size() <= kLongestSharedTraits)
    keep({std::move(key), condition.has(Operand::Kind::kNow) ? std::optional(second) : std::nullopt, items});
  return items;
}

// Evict a random entry. Scenarios are published in turn, so if the oldest entry were evicted, one condition too many
// would make every look-up miss.
void MatchCache::keep(Entry entry) {
  constexpr std::size_t kLeastEntries = 32;
  const auto [found, is_new] = places_.try_emplace(entry.key, entries_.size());
  std::size_t place = found->second;
  if (is_new && entries_.size() < std::max(kLeastEntries, most_bytes_ / (catalog_.size() / 8 + sizeof(ItemSet)))) {
    entries_.emplace_back();
  } else if (is_new) {
    place = found->second = random_.below(entries_.size());
    places_.erase(entries_[place].key);
  }
  entries_[place] = std::move(entry);
}

}  // namespace freshet
