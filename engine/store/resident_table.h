#pragma once

#include <cassert>

#include "engine/base/prefetch.h"
#include "engine/store/record.h"
#include "engine/store/tables.h"

namespace freshet {

// A table with one record for each id, all held in memory. Any thread may read it while the owner thread is not
// writing.
template <StoredRecord Record>
class ResidentTable final : public Table {
 public:
  ResidentTable(Tables& tables, TableTag tag) : Table(tables, tag) {}

  void load() {
    scan([this](Id id, ByteReader in) {
      records_[id].read(in);
      heap_bytes_ += records_[id].heap_size();
    });
  }
  // Call this instead of `load` to start with empty records. The stored ones are erased at the next checkpoint.
  void discard_stored() {
    scan([this](Id id, ByteReader) { edit(id); });
  }
  void open(bool discard) { discard ? discard_stored() : load(); }

  std::size_t size() const { return records_.size(); }
  // Adds empty records. This invalidates references to records.
  void grow(std::size_t size) {
    if (size <= records_.size()) return;
    if (size > records_.capacity()) records_.reserve(size + size / 4);
    records_.resize(size);
    marks_.resize(size);
  }

  const Record& operator[](Id id) const {
    assert(id < records_.size());
    return records_[id];
  }

  // Only the owner thread may call it, but it may then hand different records to different workers to write to.
  Record& edit(Id id) {
    assert(id < records_.size());
    if ((marks_[id] & kUnmeasured) == 0) {
      heap_bytes_ -= records_[id].heap_size();
      unmeasured_.push_back(id);
    }
    if ((marks_[id] & kPending) != 0) keep(id);
    marks_[id] = kDirty | kUnmeasured;
    return records_[id];
  }

  // Lends the table to a background job, which may edit it until `take_back`. Meanwhile the owner thread may touch it
  // only through Gatekeeper::trim. Returns false during a checkpoint, when only the owner thread can make edits.
  bool lend() { return is_lent_ = !tables_.is_checkpointing(); }
  void take_back() { is_lent_ = false; }

  void freeze() override {
    for (std::uint8_t& mark : marks_) mark = (mark & kUnmeasured) | (mark & kDirty) * kPending;
    next_pending_ = 0;
  }

  bool flush() override {
    ByteWriter out;
    for (; next_pending_ < records_.size(); ++next_pending_) {
      if ((marks_[next_pending_] & kPending) == 0) continue;
      if (!tables_.step_has_room()) return false;
      tables_.write(table_key(tag_, next_pending_), stored_value(records_[next_pending_], out));
      marks_[next_pending_] &= ~kPending;
    }
    return true;
  }

  std::size_t resident_bytes() override {
    if (is_lent_) return measured_bytes_;
    for (Id id : unmeasured_) {
      heap_bytes_ += records_[id].heap_size();
      marks_[id] &= ~kUnmeasured;
    }
    unmeasured_.clear();
    return measured_bytes_ = heap_bytes_ + heap_bytes(records_) + heap_bytes(marks_);
  }

 private:
  static constexpr std::uint8_t kDirty = 1, kUnmeasured = 2, kPending = 4;

  [[gnu::noinline]] void keep(Id id) {
    ByteWriter out;
    tables_.keep(table_key(tag_, id), stored_value(records_[id], out));
  }

  template <class Visit>
  void scan(Visit visit) {
    tables_.store().scan(prefix_of(tag_), [&](std::string_view key, std::string_view value) {
      const Id id = key_from<Id>(key);
      grow(id + 1);
      visit(id, ByteReader(value));
    });
  }

  std::vector<Record> records_;
  std::vector<std::uint8_t> marks_;
  std::vector<Id> unmeasured_;
  std::size_t heap_bytes_ = 0, measured_bytes_ = 0;
  Id next_pending_ = 0;
  bool is_lent_ = false;
};

}  // namespace freshet
