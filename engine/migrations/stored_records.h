#pragma once

#include "engine/cells/name_digest.h"
#include "engine/store/record.h"
#include "engine/store/tables.h"

namespace freshet {

// A migration's way to the records of a store on which no table is open.
class StoredRecords {
 public:
  explicit StoredRecords(Store& store);

  Store& store() { return store_; }
  NameDigest digest(std::string_view name) const { return key_.digest(name); }
  const std::vector<std::string>& kind_names() const { return kind_names_; }
  // Of a user or an item. Their records have begun with it in every format.
  std::string name_of(TableTag table, Id id) const;

  // Unlike a scan, it lets `visit` stage anything.
  template <class Key, class Visit>
  void for_each(TableTag tag, const Visit& visit) const {
    std::vector<Key> keys;
    store_.scan(prefix_of(tag),
                [&keys](std::string_view key, std::string_view) { keys.push_back(key_from<Key>(key)); });
    for (std::string bytes; const Key& key : keys) {
      store_.get(table_key(tag, key), bytes);
      ByteReader in(bytes);
      visit(key, in);
    }
  }

  template <StoredRecord Record, class Key, class Edit>
  void edit(TableTag tag, Key key, const Edit& change) {
    Record record;
    if (std::string bytes; store_.get(table_key(tag, key), bytes)) {
      ByteReader in(bytes);
      record.read(in);
    }
    change(record);
    ByteWriter out;
    store_.stage(table_key(tag, key), stored_value(record, out));
  }

 private:
  Store& store_;
  DigestKey key_;
  std::vector<std::string> kind_names_;
};

}  // namespace freshet
