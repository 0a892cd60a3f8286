#pragma once

#include <map>

#include "engine/cells/cell.h"
#include "engine/cells/identity/owner.h"
#include "engine/store/bytes.h"

namespace freshet {

// A cell keeps only its newest events, and not their Source. That is not enough if a later login can move some of the
// events to another user, and so uncover older ones. For such cells of one user, this record keeps every event with its
// source, except purchases, which are in the ledger. Two kinds of cell need it: an account's cells that hold an alias's
// events, and an alias's cells that have a delete, or more events than they can keep.
struct SourcedFacts {
  struct Entry {
    Fact fact;  // Its item id is not set. A delete has kDeleteKind.
    Source source = kOwnSource;
  };
  using Entries = std::vector<Entry>;  // In order of arrival.

  // The limit for one cell. Beyond it, the oldest event that does not affect the cell is dropped.
  static constexpr std::size_t kMostEntries = 256;

  const Entries* find(std::string_view item) const;
  void add(const std::string& item, const Entry& entry);
  // Removes and returns the item's entries that pass the test.
  Entries take(const std::string& item, const std::function<bool(const Entry&)>& test);
  void drop_until(Time time);
  Time oldest() const;

  // Replays the entries, ignoring those before `from`, and returns the facts that the cell then holds.
  static Facts fold(const Entries& entries, ItemId item, Time from);
  static Time deleted_until(const Entries& entries);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return items.empty(); }
  std::size_t heap_size() const;

  // Keyed by name and not by id, so that an entry does not keep an item in the catalogue.
  std::map<std::string, Entries, std::less<>> items;
  Time newest = kNever;  // No entry is newer.
  Time expiry_check = kNever;

 private:
  std::size_t entry_count_ = 0;
};

}  // namespace freshet
