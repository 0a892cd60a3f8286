#pragma once

#include <cassert>

#include "engine/base/prefetch.h"
#include "engine/store/record.h"
#include "engine/store/tables.h"

namespace freshet {

// One record for each id, all in memory. Any thread may read while the owner changes nothing.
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
  // In place of `load`: starts empty without reading the stored records, and erases them at the next checkpoint.
  void discard_stored() {
    scan([this](Id id, ByteReader) { edit(id); });
  }
  void open(bool discard) { discard ? discard_stored() : load(); }

  std::size_t size() const { return records_.size(); }
  // Adds empty records. References to records end here.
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

  // Workers may write to different records that the owner has already taken with `edit`.
  Record& edit(Id id) {
    assert(id < records_.size());
    if ((marks_[id] & kUnmeasured) == 0) {
      heap_bytes_ -= records_[id].heap_size();
      unmeasured_.push_back(id);
    }
    marks_[id] = kDirty | kUnmeasured;
    return records_[id];
  }

  void flush(Commit& commit) override {
    ByteWriter out;
    for (Id id = 0; id < records_.size(); ++id) {
      if ((marks_[id] & kDirty) != 0) commit.write(table_key(tag_, id), stored_value(records_[id], out));
      marks_[id] &= kUnmeasured;
    }
  }

  std::size_t resident_bytes() override {
    for (Id id : unmeasured_) {
      heap_bytes_ += records_[id].heap_size();
      marks_[id] &= kDirty;
    }
    unmeasured_.clear();
    return heap_bytes_ + heap_bytes(records_) + heap_bytes(marks_);
  }

 private:
  static constexpr std::uint8_t kDirty = 1, kUnmeasured = 2;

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
  std::size_t heap_bytes_ = 0;
};

}  // namespace freshet
