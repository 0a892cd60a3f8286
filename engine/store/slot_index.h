#pragma once

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <deque>
#include <span>
#include <vector>

#include "engine/base/prefetch.h"

namespace freshet {

// The hash table of a CachedTable. Unlike a library's hash map, it can prefetch a look-up, and needs no allocation for
// each record. An id is its own hash, so going through the users in order also goes through memory in order.
template <class Key, class Record>
class SlotIndex {
 public:
  struct Slot {
    Slot* next = nullptr;
    Key key{};
    std::uint32_t changed_in : 29 = 0;  // The number of the first checkpoint that includes the record's last change.
    std::uint32_t written : 1 = 0, unmeasured : 1 = 0, used : 1 = 0;
    Record record;
  };
  static constexpr std::size_t kIndexBytes = 2 * sizeof(void*);  // Roughly what the index takes for each slot.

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

  // Makes a slot that `find` does not see until it is linked, so other threads may call `find` meanwhile.
  Slot& make(Key key, Record record) { return slots_.emplace_back(Slot{.key = key, .record = std::move(record)}); }

  void link(Slot& slot) {
    if (++linked_ > chains_.size()) rehash(2 * chains_.size());
    push(slot);
  }

  std::deque<Slot>& all() { return slots_; }

  // All slots must be linked. The last slot moves into the gap, so that memory is given back.
  void erase(Slot& slot) {
    link_to(slot) = slot.next;
    // Free the record now, or a short string that moves here would inherit a buffer that the memory budget does not
    // count.
    [[maybe_unused]] const Record freed = std::move(slot.record);
    if (&slot != &slots_.back()) {
      link_to(slots_.back()) = &slot;
      slot = std::move(slots_.back());
    }
    slots_.pop_back();
    if (--linked_ < chains_.size() / 4) rehash(chains_.size() / 2);
  }

 private:
  std::size_t chain_of(Key key) const { return boost::hash<Key>()(key) & (chains_.size() - 1); }
  void push(Slot& slot) { slot.next = std::exchange(chains_[chain_of(slot.key)], &slot); }

  Slot*& link_to(const Slot& slot) {
    Slot** link = &chains_[chain_of(slot.key)];
    while (*link != &slot) link = &(*link)->next;
    return *link;
  }

  void rehash(std::size_t chains) {
    const std::vector<Slot*> old = std::exchange(chains_, std::vector<Slot*>(chains));
    for (std::size_t at = 0; at < old.size(); ++at) {
      prefetch_line(old[std::min(at + kLookAhead, old.size() - 1)]);
      for (Slot* moving = old[at]; moving != nullptr;) push(*std::exchange(moving, moving->next));
    }
  }

  std::deque<Slot> slots_;
  std::vector<Slot*> chains_ = std::vector<Slot*>(1);
  std::size_t linked_ = 0;
};

}  // namespace freshet
