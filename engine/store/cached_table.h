#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>
#include <span>

#include "engine/store/record.h"
#include "engine/store/slot_index.h"
#include "engine/store/tables.h"

namespace freshet {

// Records in the store behind a write-back cache. References to records last until the next Tables::trim.
template <class Key, StoredRecord Record>
class CachedTable final : public Table {
 public:
  CachedTable(Tables& tables, TableTag tag) : Table(tables, tag) {}

  const Record& get(Key key) { return slot(key).record; }

  // Workers may write to different records that the owner has already taken with `edit`.
  Record& edit(Key key) {
    Slot& found = slot(key);
    if (!found.unmeasured) {
      bytes_ -= cost(found.record);
      unmeasured_.push_back(&found);
    }
    if (!found.dirty) dirty_.push_back(key);
    found.dirty = found.unmeasured = 1;
    return found.record;
  }

  // As `edit`, for a key that the store is known not to have.
  Record& create(Key key) {
    adopt_arrivals();
    if (slots_.find(key) == nullptr) adopt(slots_.make(key, Record()));
    return edit(key);
  }

  // For any thread while the owner changes nothing. The result may be `scratch` itself.
  const Record& peek(Key key, Record& scratch) const {
    if (const Slot* found = slots_.find(key)) return found->record;
    std::unique_lock lock(arrivals_mutex_);
    if (const auto found = arrivals_.find(key); found != arrivals_.end()) return found->second->record;
    lock.unlock();
    scratch = Record();
    read(key, scratch);
    if (!tables_.take_room(cost(scratch))) return scratch;
    lock.lock();
    Slot*& arrival = arrivals_[key];
    if (arrival == nullptr) arrival = &slots_.make(key, std::move(scratch));
    return arrival->record;
  }

  // Calls visit(place, record) for those of a few keys that are in memory, so that it can prefetch what the record
  // points to. For the same callers as `peek`.
  template <class Visit>
  void look_ahead(std::span<const Key> keys, const Visit& visit) const {
    slots_.prefetch_slots(keys);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (const Slot* found = slots_.find(keys[at])) visit(at, found->record);
    }
  }

  // Every record that is not empty, in no order, without filling the cache. For the same callers as `peek`; `visit` may
  // not use this table.
  template <class Visit>
  void for_each(const Visit& visit) const {
    tables_.store().scan(prefix_of(tag_), [&](std::string_view key, std::string_view value) {
      if (slots_.find(key_from<Key>(key)) != nullptr) return;
      Record record;
      ByteReader in(value);
      record.read(in);
      visit(key_from<Key>(key), record);
    });
    const std::lock_guard lock(arrivals_mutex_);
    for (const Slot* held : slots_.all()) {
      if (!held->record.empty() && slots_.find(held->key) == held) visit(held->key, held->record);
    }
  }

  void discard_stored() { tables_.discard_stored(tag_); }

  void flush(Commit& commit) override {
    std::sort(dirty_.begin(), dirty_.end());
    ByteWriter out;
    for (std::size_t at = 0; at < dirty_.size(); ++at) {
      if (at % kLookAhead == 0) slots_.prefetch_slots(few_from(dirty_, at));
      Slot& changed = *slots_.find(dirty_[at]);
      commit.write(table_key(tag_, changed.key), stored_value(changed.record, out));
      changed.dirty = 0;
    }
    dirty_.clear();
  }

  std::size_t cached_bytes() override {
    adopt_arrivals();
    for (Slot* changed : unmeasured_) {
      bytes_ += cost(changed->record);
      changed->unmeasured = 0;
    }
    unmeasured_.clear();
    clock_ = (clock_ + 1) & Slot::kClockMask;
    return bytes_;
  }

  void evict(std::size_t bytes_to_keep) override {
    if (cached_bytes() <= bytes_to_keep) return;
    std::vector<Slot*> oldest = slots_.all();
    const auto age = [this](const Slot* held) { return (clock_ - held->last_used) & Slot::kClockMask; };
    std::size_t count = 0;
    while (count < oldest.size() && bytes_ > bytes_to_keep) {
      // Only those that leave need ordering, a thirty-second of the cache at a time.
      const std::size_t end = std::min(oldest.size(), count + 1 + oldest.size() / 32);
      std::ranges::nth_element(oldest.begin() + count, oldest.begin() + end - 1, oldest.end(), std::greater{}, age);
      while (count < end && bytes_ > bytes_to_keep) bytes_ -= cost(oldest[count++]->record);
    }
    oldest.resize(count);
    std::sort(oldest.begin(), oldest.end(), [](const Slot* left, const Slot* right) { return left->key < right->key; });
    ByteWriter out;
    for (const Slot* leaving : oldest) {
      if (leaving->dirty) tables_.store().stage(table_key(tag_, leaving->key), stored_value(leaving->record, out));
    }
    slots_.erase(oldest);
    std::erase_if(dirty_, [this](Key key) { return slots_.find(key) == nullptr; });
  }

 private:
  using Slot = typename SlotIndex<Key, Record>::Slot;

  // Counts the index, and the list of dirty keys.
  static std::size_t cost(const Record& record) {
    return sizeof(Slot) + SlotIndex<Key, Record>::kIndexBytes + sizeof(Key) + record.heap_size();
  }

  void read(Key key, Record& record) const {
    thread_local std::string bytes;
    if (!tables_.store().get(table_key(tag_, key), bytes)) return;
    ByteReader in(bytes);
    record.read(in);
  }

  Slot& slot(Key key) {
    if (!arrivals_.empty()) adopt_arrivals();
    if (Slot* found = slots_.find(key)) {
      found->last_used = clock_;
      return *found;
    }
    Record record;
    read(key, record);
    return adopt(slots_.make(key, std::move(record)));
  }

  Slot& adopt(Slot& made) {
    bytes_ += cost(made.record);
    made.last_used = clock_;
    slots_.link(made);
    return made;
  }

  void adopt_arrivals() {
    if (arrivals_.empty()) return;
    for (const auto& [key, arrival] : std::exchange(arrivals_, {})) adopt(*arrival);
  }

  mutable SlotIndex<Key, Record> slots_;
  std::vector<Key> dirty_;
  std::vector<Slot*> unmeasured_;
  std::size_t bytes_ = 0;
  std::uint32_t clock_ = 0;
  // Records that workers have read, until the owner next looks.
  mutable boost::unordered_flat_map<Key, Slot*> arrivals_;
  mutable std::mutex arrivals_mutex_;
};

}  // namespace freshet
