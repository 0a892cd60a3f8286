#pragma once

#include <map>

#include "engine/cells/cell.h"
#include "engine/cells/identity/owner.h"
#include "engine/store/bytes.h"

namespace freshet {

// A cell keeps only the newest events, and not whence they came. That is too little where a login may yet take some of
// them away, and so uncover older ones. For such cells of one user, this keeps every event but the purchases, which are
// in the ledger. They are an account's cells that hold an alias's events, and an alias's cells that have lost some.
struct SourcedFacts {
  struct Entry {
    Fact fact;  // Without its item. A delete has kDeleteKind.
    Source source = kOwnSource;
  };
  using Entries = std::vector<Entry>;  // By arrival.

  // For one cell. Beyond it, the oldest event that the cell does not show is forgotten.
  static constexpr std::size_t kMostEntries = 256;

  const Entries* find(std::string_view item) const;
  void add(const std::string& item, const Entry& entry);
  // Removes and returns the item's entries that pass the test.
  Entries take(const std::string& item, const std::function<bool(const Entry&)>& test);
  void drop_until(Time time);
  Time oldest() const;

  // What the cell holds of them, if those before `from` are gone.
  static Facts fold(const Entries& entries, ItemId item, Time from);
  static Time deleted_until(const Entries& entries);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return items.empty(); }
  std::size_t heap_size() const;

  std::map<std::string, Entries, std::less<>> items;  // By name, so that they keep no item in the catalogue.
  Time newest = kNever;                               // No entry is newer.
  Time expiry_check = kNever;

 private:
  std::size_t entry_count_ = 0;
};

}  // namespace freshet
