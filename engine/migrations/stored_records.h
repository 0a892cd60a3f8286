#pragma once

#include "engine/cells/name_digest.h"
#include "engine/store/record.h"
#include "engine/store/tables.h"

namespace freshet {

// Lets a migration read and edit the raw records of a store before any table is opened on it.
class StoredRecords {
 public:
  explicit StoredRecords(Store& store);

  Store& store() { return store_; }
  NameDigest digest(std::string_view name) const { return key_.digest(name); }
  const std::vector<std::string>& kind_names() const { return kind_names_; }
  // Returns the name of a user or an item. In every format, their records begin with the name.
  std::string name_of(TableTag table, Id id) const;

  // Visits every record of a table. Unlike in Store::scan, `visit` may stage changes.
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
