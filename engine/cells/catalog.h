#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <set>

#include "engine/cells/cell.h"
#include "engine/cells/name_digest.h"
#include "engine/event.h"
#include "engine/store/cached_table.h"
#include "engine/store/resident_table.h"

namespace freshet {

// What `item` events have said, each field with the time of the event that set it.
struct Description {
  std::string title;
  std::vector<std::string> tags;
  bool available = true;
  Time title_time = kNever, tags_time = kNever, available_time = kNever;
};

struct Item {
  std::string name;
  Time deleted_at = kNever;
  std::unique_ptr<Description> description;

  bool available() const { return !description || description->available; }
  // Until when it is worth keeping without a cell: for good if it has a title or tags or is unavailable, and else for
  // as long as an older event could undo what a newer one did.
  Time matters_until() const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const;
};

// Sums over an item's live cells. Only `cells` counts dislikes.
struct ItemTotals {
  std::uint64_t cells = 0;
  std::uint32_t users = 0;
  std::uint32_t ratings = 0;
  std::int64_t rating_sum = 0;
  std::int64_t value_squares = 0;

  void count(const Cell& cell, int sign);
  bool operator==(const ItemTotals&) const = default;

  void write(ByteWriter& out) const { out.put(*this); }
  void read(ByteReader& in) { in.get(*this); }
  bool empty() const { return cells == 0; }
  std::size_t heap_size() const { return 0; }
};

// The items. One with a live cell has a number and is in memory. Any other that has a description or a delete marker is
// *dormant*: it is in the store, by name. Any thread may make const calls while the owner changes nothing.
class Catalog {
 public:
  Catalog(Tables& tables, const DigestKey& key, bool rebuilding);

  // Numbers lie below it. One that is free has an empty name.
  std::size_t size() const { return items_.size(); }
  ItemId find(std::string_view name) const;  // kNoId if the item has no number.
  const Item& operator[](ItemId item) const { return items_[item]; }
  std::string_view name(ItemId item) const { return items_[item].name; }
  const ItemTotals& totals(ItemId item) const { return totals_[item]; }
  bool has_tag(ItemId item, std::string_view tag) const;
  // Whether the item may stand in a list: it is available and has a live cell. Every model asks this.
  bool eligible(ItemId item) const { return eligible_[item] != 0; }
  std::size_t live_items() const { return live_items_; }
  // Those that have a number and no cell.
  const std::set<ItemId>& unused() const { return unused_; }
  // Dormant ones too; an empty record for any other name. It may be `scratch`.
  const Item& peek(std::string_view name, Item& scratch) const;

  std::vector<std::string> unavailable_names() const;  // Sorted.
  void for_each_dormant(const std::function<void(const NameDigest&, const Item&)>& visit) const {
    dormant_.for_each(visit);
  }

  // The rest is for the owner.
  const Item& get(std::string_view name);

  // For an item without a number.
  ItemId add(const std::string& name);
  // Without a time, the details count as the newest.
  void describe(const std::string& name, const ItemDetails& details, std::optional<Time> time, Time now);
  void mark_deleted(const std::string& name, Time time) { edit(name).deleted_at = time; }
  void count(const Cell& cell, int sign);
  // Frees the number of an unused item.
  void release(ItemId item);
  // Drops a dormant item unless it matters at the horizon.
  void expire(const NameDigest& item, Time horizon);

  std::size_t index_bytes() const;

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void grow(std::size_t size);
  void index(ItemId item);
  Item& edit(const std::string& name);
  void judge(ItemId item) {
    eligible_[item] = static_cast<std::uint8_t>(totals_[item].users > 0 && items_[item].available());
  }

  const DigestKey& key_;
  ResidentTable<Item> items_;
  ResidentTable<ItemTotals> totals_;
  CachedTable<NameDigest, Item> dormant_;
  SingleRecord meta_;
  boost::unordered_flat_map<std::string, ItemId, NameHash, std::equal_to<>> ids_;
  std::vector<std::uint8_t> eligible_;
  std::set<ItemId> unused_;
  std::vector<ItemId> free_;  // A heap, with the least on top.
  std::size_t live_items_ = 0, long_name_bytes_ = 0;
};

}  // namespace freshet
