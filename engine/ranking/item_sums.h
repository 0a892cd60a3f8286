#pragma once

#include <algorithm>
#include <cassert>
#include <functional>
#include <limits>
#include <span>
#include <tuple>
#include <vector>

#include "engine/base/aligned.h"
#include "engine/base/prefetch.h"
#include "engine/base/types.h"

namespace freshet {

// A sparse accumulator that keeps one value of each type in `Sums` for every item that a link leads to. Items get
// consecutive slots, starting at 1, so that their sums fit in the L1 cache however large the catalogue is. Slot 0
// stands for all other items.
template <class... Sums>
class ItemSums {
 public:
  using Slot = std::uint16_t;
  static constexpr std::size_t kMostItems = std::numeric_limits<Slot>::max();

  void reset(std::size_t catalog_size) {
    (std::fill_n(by_slot<Sums>(), end_, Sums{}), ...);
    for (const ItemId item : items()) slots_[item] = 0;
    slots_.resize(catalog_size);
    end_ = 1;
  }

  // Returns the slot of each link's item, and assigns slots to new items. The result is valid until the next call.
  template <class Links, class ItemOf>
  const Slot* add(const Links& links, ItemOf item_of) {
    (at_least(std::get<std::vector<Sums>>(sums_), end_ + links.size()), ...);
    ItemId* const items = at_least(items_, end_ + links.size());
    Slot* const first = at_least(linked_slots_, links.size());
    Slot* const slots = slots_.data();
    auto free = static_cast<std::uint32_t>(end_);
    for (Slot* found = first; const auto& link : links) {
      // This avoids a branch, because the processor cannot predict whether an item is new.
      const ItemId item = items[free] = std::invoke(item_of, link);
      const std::uint32_t known = slots[item], is_new = static_cast<std::uint32_t>(known == 0);
      *found++ = slots[item] = static_cast<Slot>(known | (free & -is_new));
      free += is_new;
    }
    assert(free <= kMostItems + 1);
    end_ = free;
    return first;
  }

  void prefetch(ItemId item) const { prefetch_line(&slots_[item]); }
  Slot slot_of(ItemId item) const { return slots_[item]; }
  std::size_t end() const { return end_; }  // All slots are below this.

  // `items` and `all` return the items and their sums in the same order.
  std::span<const ItemId> items() const { return std::span(items_).subspan(1, end_ - 1); }
  template <class Sum>
  std::span<const Sum> all() const {
    return std::span(std::get<std::vector<Sum>>(sums_)).subspan(1, end_ - 1);
  }
  template <class Sum>
  const Sum& of(ItemId item) const {
    return std::get<std::vector<Sum>>(sums_)[slots_[item]];
  }
  template <class Sum>
  Sum* by_slot() {
    return std::get<std::vector<Sum>>(sums_).data();
  }

 private:
  std::vector<Slot> slots_, linked_slots_;
  std::vector<ItemId> items_ = std::vector<ItemId>(1);
  std::tuple<std::vector<Sums>...> sums_{std::vector<Sums>(1)...};  // Unused slots hold 0.
  std::size_t end_ = 1;
};

}  // namespace freshet
