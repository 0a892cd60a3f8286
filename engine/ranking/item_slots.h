#pragma once

#include <cassert>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "engine/base/aligned.h"
#include "engine/base/prefetch.h"
#include "engine/base/types.h"

namespace freshet {

// Numbers the items that some links lead to, from 1. Sums by slot fit the processor's first cache, however large the
// catalogue is.
class ItemSlots {
 public:
  using Slot = std::uint16_t;

  void reset(std::size_t catalog_size) {
    for (const ItemId item : items()) slots_[item] = 0;
    slots_.resize(catalog_size);
    end_ = 1;
  }

  // Writes the slot of each link's item to `found`.
  template <class Links, class ItemOf>
  void number(const Links& links, ItemOf item_of, Slot* found) {
    ItemId* const items = at_least(items_, end_ + links.size());
    Slot* const slots = slots_.data();
    auto free = static_cast<std::uint32_t>(end_);
    for (const auto& link : links) {
      // Without a branch: whether an item is new is as good as random.
      const ItemId item = items[free] = std::invoke(item_of, link);
      const std::uint32_t known = slots[item], is_new = static_cast<std::uint32_t>(known == 0);
      *found++ = slots[item] = static_cast<Slot>(known | (free & -is_new));
      free += is_new;
    }
    assert(free <= std::numeric_limits<Slot>::max() + 1U);
    end_ = free;
  }

  void prefetch(ItemId item) const { prefetch_line(&slots_[item]); }
  // 0 for an item that has none.
  Slot operator[](ItemId item) const { return slots_[item]; }
  // In the order of their slots.
  std::span<const ItemId> items() const { return std::span(items_).subspan(1, end_ - 1); }
  std::size_t end() const { return end_; }  // Slots lie below it.

 private:
  std::vector<Slot> slots_;
  std::vector<ItemId> items_ = std::vector<ItemId>(1);
  std::size_t end_ = 1;
};

}  // namespace freshet
