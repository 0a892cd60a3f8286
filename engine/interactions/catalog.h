#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/event.h"
#include "engine/interactions/cell.h"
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

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const;
};

// Sums over an item's live cells, dislikes left out.
struct ItemTotals {
  std::uint32_t users = 0;
  std::uint32_t ratings = 0;
  std::int64_t rating_sum = 0;
  std::int64_t value_squares = 0;

  void count(const Cell& cell, int sign);
  bool operator==(const ItemTotals&) const = default;

  void write(ByteWriter& out) const { out.put(*this); }
  void read(ByteReader& in) { in.get(*this); }
  bool empty() const { return users == 0; }
  std::size_t heap_size() const { return 0; }
};

// Every item that was ever named, in memory. Any thread may read it while the owner changes nothing.
class Catalog {
 public:
  Catalog(Tables& tables, bool discard_totals);

  std::size_t size() const { return items_.size(); }
  ItemId find(std::string_view name) const;  // kNoId if unknown.
  ItemId intern(const std::string& name);

  const Item& operator[](ItemId item) const { return items_[item]; }
  std::string_view name(ItemId item) const { return items_[item].name; }
  const ItemTotals& totals(ItemId item) const { return totals_[item]; }
  bool available(ItemId item) const { return !items_[item].description || items_[item].description->available; }
  bool has_tag(ItemId item, std::string_view tag) const;
  // Whether the item may stand in a list: it is available and has a live cell. Every model asks this.
  bool eligible(ItemId item) const { return eligible_[item] != 0; }
  std::size_t live_items() const { return live_items_; }

  void describe(ItemId item, const ItemDetails& details, Time time);
  void mark_deleted(ItemId item, Time time);
  void count(const Cell& cell, int sign);

  std::size_t index_bytes() const { return ids_.bucket_count() * 41 + long_name_bytes_ + eligible_.capacity(); }

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void index(ItemId item);
  void judge(ItemId item) { eligible_[item] = static_cast<std::uint8_t>(totals_[item].users > 0 && available(item)); }

  ResidentTable<Item> items_;
  ResidentTable<ItemTotals> totals_;
  boost::unordered_flat_map<std::string, ItemId, NameHash, std::equal_to<>> ids_;
  std::vector<std::uint8_t> eligible_;
  std::size_t live_items_ = 0, long_name_bytes_ = 0;
};

}  // namespace freshet
