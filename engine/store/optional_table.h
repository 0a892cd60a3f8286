#pragma once

#include "engine/store/cached_table.h"

namespace freshet {

// A CachedTable for a feature that many states never use. Until the first record is written, reads skip the look-up.
template <class Key, StoredRecord Record>
class OptionalTable {
 public:
  static TableTag records_tag(TableTag tag) { return subtag(tag, 'r'); }
  static TableTag flag_tag(TableTag tag) { return subtag(tag, 'u'); }

  OptionalTable(Tables& tables, TableTag tag)
      : records_(tables, records_tag(tag)),
        flag_(tables, flag_tag(tag), [this](ByteWriter& out) { out.put(is_used_); }) {
    flag_.load([this](ByteReader& in) { in.get(is_used_); });
  }

  bool is_used() const { return is_used_; }
  const Record& get(Key key) { return is_used_ ? records_.get(key) : nothing_; }
  const Record& peek(Key key, Record& scratch) const { return is_used_ ? records_.peek(key, scratch) : nothing_; }
  Record& edit(Key key) {
    is_used_ = true;
    return records_.edit(key);
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (is_used_) records_.for_each(visit);
  }

 private:
  CachedTable<Key, Record> records_;
  SingleRecord flag_;
  bool is_used_ = false;
  const Record nothing_{};
};

}  // namespace freshet
