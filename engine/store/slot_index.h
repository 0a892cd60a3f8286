#pragma once

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <deque>
#include <span>
#include <vector>

#include "engine/base/prefetch.h"

namespace freshet {

// A cache's records by key. Unlike a library's hash map, it can prefetch a lookup, and allocates nothing for one
// record. Ids are their own hash, so that going through users in order also goes through memory in order.
template <class Key, class Record>
class SlotIndex {
 public:
  struct Slot {
    static constexpr std::uint32_t kClockMask = (1U << 29) - 1;

    Slot* next = nullptr;
    Key key{};
    std::uint32_t last_used : 29 = 0, dirty : 1 = 0, unmeasured : 1 = 0, erased : 1 = 0;
    Record record;
  };
  static constexpr std::size_t kIndexBytes = 2 * sizeof(void*);  // For each slot, at most.

  Slot* find(Key key) const {
    Slot* slot = chains_[chain_of(key)];
    while (slot != nullptr && !(slot->key == key)) slot = slot->next;
    return slot;
  }

  void prefetch_slots(std::span<const Key> keys) const {
    for (const Key& key : keys) prefetch_line(&chains_[chain_of(key)]);
    for (const Key& key : keys) {
      if (const Slot* slot = chains_[chain_of(key)]) prefetch_all(std::span(slot, 1));
    }
  }

  // A slot that `find` does not see until it is linked. Other threads may call `find` meanwhile.
  Slot& make(Key key, Record record) { return slots_.emplace_back(Slot{.key = key, .record = std::move(record)}); }

  void link(Slot& slot) {
    if (++linked_ > chains_.size()) {
      for (Slot* moving : std::exchange(chains_, std::vector<Slot*>(2 * chains_.size()))) {
        while (moving != nullptr) push(*std::exchange(moving, moving->next));
      }
    }
    push(slot);
  }

  std::vector<Slot*> all() {
    std::vector<Slot*> slots(slots_.size());
    std::ranges::transform(slots_, slots.begin(), [](Slot& slot) { return &slot; });
    return slots;
  }

  // Only while every slot is linked. The others move, so that the memory is given back.
  void erase(std::span<Slot* const> leaving) {
    for (Slot* slot : leaving) {
      slot->erased = 1;
      // Freed now, or a short string that moves here would inherit a buffer that nobody counts.
      [[maybe_unused]] const Record freed = std::move(slot->record);
    }
    std::erase_if(slots_, [](const Slot& slot) { return slot.erased != 0; });
    linked_ = slots_.size();
    chains_ = std::vector<Slot*>(std::bit_ceil(linked_));
    for (Slot& slot : slots_) push(slot);
  }

 private:
  std::size_t chain_of(Key key) const { return boost::hash<Key>()(key) & (chains_.size() - 1); }
  void push(Slot& slot) { slot.next = std::exchange(chains_[chain_of(slot.key)], &slot); }

  std::deque<Slot> slots_;
  std::vector<Slot*> chains_ = std::vector<Slot*>(1);
  std::size_t linked_ = 0;
};

}  // namespace freshet
