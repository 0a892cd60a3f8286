#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>
#include <span>

#include "engine/base/id_marks.h"
#include "engine/base/interruption.h"
#include "engine/base/workers.h"
#include "engine/store/record.h"
#include "engine/store/slot_index.h"
#include "engine/store/tables.h"

namespace freshet {

// The most records to load in one call. Loaded records stay in memory until the next trim, even if over the budget.
inline constexpr std::size_t kLoadedTogether = 256;

// Records in the store, behind a write-back cache. References to records are valid until the next Gatekeeper::trim.
template <class Key, StoredRecord Record>
class CachedTable final : public Table {
 public:
  CachedTable(Tables& tables, TableTag tag) : Table(tables, tag) {}

  const Record& get(Key key) { return slot(key).record; }

  // Only the owner thread may call it, but it may then hand different records to different workers to write to.
  Record& edit(Key key) {
    Slot& found = slot(key);
    if (!found.unmeasured) {
      bytes_ -= cost(found.record);
      unmeasured_.push_back(&found);
    }
    if (found.changed_in != next_checkpoint_) note_change(found);
    found.unmeasured = 1;
    return found.record;
  }

  // Like `edit`, but skips the read, for a key that is known not to be in the store.
  Record& create(Key key) {
    adopt_peeked();
    if (slots_.find(key) == nullptr) adopt(slots_.make(key, Record()));
    return edit(key);
  }

  // Reads those of the records that are not in memory, in parallel. Pass at most kLoadedTogether keys.
  void load(std::vector<Key> keys, Workers& workers) {
    adopt_peeked();
    std::erase_if(keys, [this](Key key) { return slots_.find(key) != nullptr; });
    std::vector<Record> records(sort_unique(keys).size());
    workers.for_each(keys.size(), 16, [&](std::size_t at, std::size_t) { read(keys[at], records[at]); });
    for (std::size_t at = 0; at < keys.size(); ++at) adopt(slots_.make(keys[at], std::move(records[at])));
  }

  // Reads a record from any thread, while the owner thread is not writing. The result may refer to `scratch`.
  const Record& peek(Key key, Record& scratch) const {
    if (const Slot* found = slots_.find(key)) return found->record;
    std::unique_lock lock(peeked_mutex_);
    if (const auto found = peeked_.find(key); found != peeked_.end()) return found->second->record;
    lock.unlock();
    scratch = Record();
    read(key, scratch);
    if (!tables_.try_reserve(cost(scratch))) return scratch;
    lock.lock();
    Slot*& peeked = peeked_[key];
    if (peeked == nullptr) peeked = &slots_.make(key, std::move(scratch));
    return peeked->record;
  }

  // Calls visit(index, record) for each of a few keys whose record is in memory, so that `visit` can prefetch what the
  // record points to. It may be called wherever `peek` may.
  template <class Visit>
  void look_ahead(std::span<const Key> keys, const Visit& visit) const {
    slots_.prefetch_slots(keys);
    for (std::size_t at = 0; at < keys.size(); ++at) {
      if (const Slot* found = slots_.find(keys[at])) visit(at, found->record);
    }
  }

  // Visits every record that is not empty, in no particular order and without filling the cache. It may be called
  // wherever `peek` may. `visit` must not use this table.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for_each_uncached(prefix_of(tag_), visit);
    for_each_cached(visit);
  }

  // Does a part of `for_each`, for a caller that yields the lock between parts. Slice 0 is the cache, and each other
  // slice has the stored keys with one first byte. A record that enters or leaves the cache between two calls may be
  // missed, or visited twice.
  static constexpr std::size_t kSlices = 257;
  template <class Visit>
  void for_each_in_slice(std::size_t slice, const Visit& visit) const {
    if (slice == 0) return for_each_cached(visit);
    for_each_uncached(prefix_of(tag_) + static_cast<char>(slice - 1), visit);
  }

  void discard_stored() { tables_.discard_stored(tag_); }

  void freeze() override {
    pending_ = std::exchange(dirty_, {});
    next_pending_ = 0;
    ++next_checkpoint_;
  }

  bool flush() override {
    if (next_pending_ == 0) std::sort(pending_.begin(), pending_.end());
    ByteWriter out;
    for (; next_pending_ < pending_.size(); ++next_pending_) {
      if (!tables_.step_has_room()) return false;
      if (next_pending_ % kLookAhead == 0) slots_.prefetch_slots(few_from(pending_, next_pending_));
      Slot* const found = slots_.find(pending_[next_pending_]);
      if (found == nullptr || !is_pending(*found)) continue;
      tables_.write(table_key(tag_, found->key), stored_value(found->record, out));
      found->written = 1;
    }
    pending_ = std::vector<Key>();
    return true;
  }

  std::size_t cached_bytes() override {
    adopt_peeked();
    for (Slot* changed : unmeasured_) {
      bytes_ += cost(changed->record);
      changed->unmeasured = 0;
    }
    unmeasured_.clear();

    return bytes_;
  }

  // Uses the clock algorithm: a record is evicted if it has not been used since the hand last passed it.
  void evict(std::size_t bytes, bool may_stage) override {
    cached_bytes();
    bytes_to_evict_ += static_cast<std::int64_t>(bytes);
    std::vector<std::pair<Key, Record>> changed;
    for (std::size_t looks = 2 * slots_.all().size(); looks > 0 && bytes_to_evict_ > 0 && bytes_ > 0; --looks) {
      hand_ = (hand_ + 1) % slots_.all().size();
      Slot& held = slots_.all()[hand_];
      if (held.used != 0 || (!may_stage && held.changed_in + 1U >= next_checkpoint_)) {
        held.used = 0;
        continue;
      }

      bytes_ -= cost(held.record);
      bytes_to_evict_ -= static_cast<std::int64_t>(cost(held.record));
      if (held.changed_in == next_checkpoint_) changed.emplace_back(held.key, std::move(held.record));
      slots_.erase(held);
    }
    // The store accepts records several times faster in key order.
    std::sort(changed.begin(), changed.end(),
              [](const auto& left, const auto& right) { return left.first < right.first; });
    ByteWriter out;
    for (const auto& [key, record] : changed) tables_.store().stage(table_key(tag_, key), stored_value(record, out));
    bytes_to_evict_ = std::min<std::int64_t>(bytes_to_evict_, 0);
    if (dirty_.size() > 2 * slots_.all().size()) {
      std::erase_if(dirty_, [this](Key key) { return slots_.find(key) == nullptr; });
      sort_unique(dirty_);
    }
  }

 private:
  template <class Visit>
  void for_each_uncached(std::string_view prefix, const Visit& visit) const {
    tables_.store().scan(prefix, [&](std::string_view key, std::string_view value) {
      Interruption::poll(value.size());
      if (slots_.find(key_from<Key>(key)) != nullptr) return;
      Record record;
      ByteReader in(value);
      record.read(in);
      visit(key_from<Key>(key), record);
    });
  }

  template <class Visit>
  void for_each_cached(const Visit& visit) const {
    const std::lock_guard lock(peeked_mutex_);
    for (const Slot& held : slots_.all()) {
      Interruption::poll(held.record.heap_size());
      if (!held.record.empty() && slots_.find(held.key) == &held) visit(held.key, held.record);
    }
  }

  using Slot = typename SlotIndex<Key, Record>::Slot;

  // The memory that a cached record takes, including its share of the index and of the list of dirty keys.
  static std::size_t cost(const Record& record) {
    return sizeof(Slot) + SlotIndex<Key, Record>::kIndexBytes + sizeof(Key) + record.heap_size();
  }

  bool is_pending(const Slot& held) const { return held.changed_in + 1U == next_checkpoint_ && held.written == 0; }

  void note_change(Slot& held) {
    if (ByteWriter out; is_pending(held)) tables_.keep(table_key(tag_, held.key), stored_value(held.record, out));
    held.changed_in = next_checkpoint_;
    held.written = 0;
    dirty_.push_back(held.key);
  }

  void read(Key key, Record& record) const {
    thread_local std::string bytes;
    if (!tables_.store().get(table_key(tag_, key), bytes)) return;
    tables_.note_read();
    ByteReader in(bytes);
    record.read(in);
  }

  Slot& slot(Key key) {
    if (!peeked_.empty()) adopt_peeked();
    if (Slot* found = slots_.find(key)) {
      found->used = 1;
      return *found;
    }
    Record record;
    read(key, record);
    return adopt(slots_.make(key, std::move(record)));
  }

  Slot& adopt(Slot& made) {
    bytes_ += cost(made.record);
    made.used = 1;
    slots_.link(made);
    return made;
  }

  void adopt_peeked() {
    if (peeked_.empty()) return;
    for (const auto& [key, peeked] : std::exchange(peeked_, {})) adopt(*peeked);
  }

  mutable SlotIndex<Key, Record> slots_;
  // `dirty_` has the keys that changed since the last checkpoint began, and `pending_` those that this checkpoint has
  // to write. Both may hold duplicates, and keys of records that have been evicted.
  std::vector<Key> dirty_, pending_;
  std::vector<Slot*> unmeasured_;
  std::size_t bytes_ = 0, next_pending_ = 0, hand_ = 0;
  std::int64_t bytes_to_evict_ = 0;  // Negative after a large record was evicted, so the next call frees less.
  std::uint32_t next_checkpoint_ = 2;
  // The records that `peek` has read from the store. They join the index when the owner thread next uses the table.
  mutable boost::unordered_flat_map<Key, Slot*> peeked_;
  mutable std::mutex peeked_mutex_;
};

}  // namespace freshet
