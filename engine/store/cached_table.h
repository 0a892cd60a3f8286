#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <mutex>

#include "engine/store/record.h"
#include "engine/store/tables.h"

namespace freshet {

// Records in the store behind a write-back cache. References to records last until the next Tables::trim.
template <class Key, StoredRecord Record>
class CachedTable final : public Table {
 public:
  // `prepare` completes a record that was just read, on any thread.
  CachedTable(Tables& tables, TableTag tag, std::function<void(Record&)> prepare = {})
      : Table(tables, tag), prepare_(std::move(prepare)) {}

  const Record& get(Key key) { return slot(key).record; }

  // Workers may write to different records that the owner has already taken with `edit`.
  Record& edit(Key key) {
    Slot& found = slot(key);
    if (!found.unmeasured) {
      bytes_ -= cost(found.record);
      unmeasured_.push_back(&found);
    }
    if (!found.dirty) dirty_.push_back(key);
    found.dirty = found.unmeasured = true;
    return found.record;
  }

  // As `edit`, for a key that the store is known not to have.
  Record& create(Key key) {
    adopt_arrivals();
    if (slots_.try_emplace(key, std::make_unique<Slot>()).second) bytes_ += cost(Record());
    return edit(key);
  }

  // For any thread while the owner changes nothing. The result may be `scratch` itself.
  const Record& peek(Key key, Record& scratch) const {
    if (const auto found = slots_.find(key); found != slots_.end()) return found->second->record;
    std::unique_lock lock(arrivals_mutex_);
    if (const auto found = arrivals_.find(key); found != arrivals_.end()) return found->second->record;
    lock.unlock();
    scratch = Record();
    read(key, scratch);
    if (!tables_.take_room(cost(scratch))) return scratch;
    auto arrival = std::make_unique<Slot>(Slot{std::move(scratch)});
    lock.lock();
    return arrivals_.emplace(key, std::move(arrival)).first->second->record;
  }

  // The record if it is in memory, for prefetching. For the same callers as `peek`.
  const Record* if_cached(Key key) const {
    const auto found = slots_.find(key);
    return found == slots_.end() ? nullptr : &found->second->record;
  }

  // Erases every committed record without reading it. For opening a state.
  void discard_stored() {
    tables_.store().scan(std::string(1, static_cast<char>(tag_)),
                         [this](std::string_view key, std::string_view) { tables_.store().stage(key, std::nullopt); });
  }

  void flush(Commit& commit) override {
    std::sort(dirty_.begin(), dirty_.end());
    ByteWriter out;
    for (Key key : dirty_) {
      Slot& changed = *slots_.at(key);
      commit.write(table_key(tag_, key), stored_value(changed.record, out));
      changed.dirty = false;
    }
    dirty_.clear();
  }

  std::size_t cached_bytes() override {
    adopt_arrivals();
    for (Slot* changed : unmeasured_) {
      bytes_ += cost(changed->record);
      changed->unmeasured = false;
    }
    unmeasured_.clear();
    ++clock_;
    return bytes_;
  }

  void evict(std::size_t bytes_to_keep) override {
    if (cached_bytes() <= bytes_to_keep) return;
    std::vector<std::pair<Key, std::uint32_t>> ages;
    ages.reserve(slots_.size());
    for (const auto& [key, held] : slots_) ages.emplace_back(key, clock_ - held->last_used);
    std::ranges::sort(ages, std::greater{}, [](const auto& entry) { return entry.second; });
    std::size_t count = 0;
    while (count < ages.size() && bytes_ > bytes_to_keep) bytes_ -= cost(slots_.at(ages[count++].first)->record);
    ages.resize(count);
    std::sort(ages.begin(), ages.end());
    ByteWriter out;
    for (const auto& [key, age] : ages) {
      const auto oldest = slots_.find(key);
      if (oldest->second->dirty) tables_.store().stage(table_key(tag_, key), stored_value(oldest->second->record, out));
      slots_.erase(oldest);
    }
    std::erase_if(dirty_, [this](Key key) { return !slots_.contains(key); });
  }

 private:
  struct Slot {
    Record record;
    std::uint32_t last_used = 0;
    bool dirty = false;
    bool unmeasured = false;
  };
  using Slots = boost::unordered_flat_map<Key, std::unique_ptr<Slot>>;

  // Counts the allocator's header, a half-empty hash table and the list of dirty keys.
  static std::size_t cost(const Record& record) { return sizeof(Slot) + 32 + 3 * sizeof(Key) + record.heap_size(); }

  void read(Key key, Record& record) const {
    thread_local std::string bytes;
    if (!tables_.store().get(table_key(tag_, key), bytes)) return;
    ByteReader in(bytes);
    record.read(in);
    if (prepare_) prepare_(record);
  }

  Slot& slot(Key key) {
    if (!arrivals_.empty()) adopt_arrivals();
    auto found = slots_.find(key);
    if (found == slots_.end()) {
      auto loaded = std::make_unique<Slot>();
      read(key, loaded->record);
      bytes_ += cost(loaded->record);
      found = slots_.emplace(key, std::move(loaded)).first;
    }
    found->second->last_used = clock_;
    return *found->second;
  }

  void adopt_arrivals() {
    if (arrivals_.empty()) return;
    for (auto& [key, arrival] : arrivals_) {
      bytes_ += cost(arrival->record);
      arrival->last_used = clock_;
      slots_.emplace(key, std::move(arrival));
    }
    arrivals_ = Slots();
  }

  std::function<void(Record&)> prepare_;
  Slots slots_;
  std::vector<Key> dirty_;
  std::vector<Slot*> unmeasured_;
  std::size_t bytes_ = 0;
  std::uint32_t clock_ = 0;
  // Records that workers have read, until the owner next looks.
  mutable Slots arrivals_;
  mutable std::mutex arrivals_mutex_;
};

}  // namespace freshet
