#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <set>

#include <bit>

#include "engine/base/text.h"
#include "engine/cells/cell.h"
#include "engine/cells/delta.h"
#include "engine/cells/term_index.h"
#include "engine/cells/vector_index.h"
#include "engine/settings/settings.h"
#include "engine/store/cached_table.h"
#include "engine/store/resident_table.h"

namespace freshet {

// Sums over an item's live cells. Only `cells` counts dislikes, and `buyers` goes by purchases alone.
struct ItemTotals {
  std::uint32_t cells = 0, users = 0, ratings = 0, buyers = 0;
  std::uint32_t repeaters = 0;  // Who came back to it.
  std::uint32_t engaged = 0;    // Cells that have an engagement.
  std::int64_t rating_sum = 0;
  std::int64_t value_squares = 0;
  std::int64_t engagement_sum = 0;  // In steps above the lowest.

  void count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign);
  bool operator==(const ItemTotals&) const = default;
  void write(ByteWriter& out) const { out.put(*this); }
  void read(ByteReader& in) { in.get(*this); }
  bool empty() const { return cells == 0; }
  std::size_t heap_size() const { return 0; }
};

// The items. One that has a live cell or is offered has a number and is in memory. Any other that
// has a description or a delete marker is *dormant*: it is in the store, by name. Any thread may make const calls while
// the owner changes nothing.
class Catalog {
 public:
  Catalog(const EngineSettings& settings, Tables& tables, const DigestKey& key, bool rebuilding);

  // Numbers lie below it. One that is free has an empty name.
  std::size_t size() const { return items_.size(); }
  ItemId find(std::string_view name) const;  // kNoId if the item has no number.
  const Item& operator[](ItemId item) const { return items_[item]; }
  std::string_view name(ItemId item) const { return items_[item].name; }
  const ItemTotals& totals(ItemId item) const { return totals_[item]; }
  const TermIndex& terms() const { return terms_; }
  const VectorIndex& vectors() const { return vectors_; }
  // Grows whenever what a condition matches may have changed.
  std::uint64_t version() const { return version_; }
  // Whether the item may stand in a list. Every model asks this. A described item may unless it is unavailable or
  // deleted, or has lapsed and has no cell. Any other needs a user, and a state that requires no description.
  bool eligible(ItemId item) const { return eligible_[item]; }
  // 0 unless it is eligible, 1 without users, and from there about 8 more for each doubling of them. For searches
  // through many items: a byte each stays in the processor's cache, where the totals would not.
  std::uint8_t standing(ItemId item) const { return standings_[item]; }
  static std::uint8_t standing_with(std::uint32_t users) {
    return users == 0
               ? 1
               : 2 + (std::bit_cast<std::uint32_t>(static_cast<float>(std::min(users, 1U << 31))) >> 20) - (127 << 3);
  }
  // At least 8 in 9 of them.
  static float rough_users_at(std::uint8_t standing) {
    return standing < 2 ? 0 : std::bit_cast<float>((standing - 2 + (127 << 3)) << 20);
  }
  float rough_users(ItemId item) const { return rough_users_at(standings_[item]); }
  // Whether it has a live cell or is offered.
  bool is_known(ItemId item) const { return totals_[item].users > 0 || items_[item].is_offered(); }
  std::size_t live_items() const { return live_items_; }  // With a live cell.
  // The share of all cells to which their users came back.
  float repeat_rate() const { return static_cast<float>(repeaters_) / static_cast<float>(cells_ + 1); }
  // From 0 to 1, over the cells that have one; 0 if none has.
  float mean_engagement() const {
    return engaged_ == 0 ? 0
                         : static_cast<float>(engagement_sum_) / static_cast<float>(engaged_ * (kFullEngagement - 1));
  }
  // Those that have a number and no need of it.
  const std::set<ItemId>& unused() const { return unused_; }
  // Dormant ones too; an empty record for any other name. It may be `scratch`.
  const Item& peek(std::string_view name, Item& scratch) const;

  // A key that is the same for the variants of a product and for the item that they name, in every state.
  std::uint64_t product_of(ItemId item) const { return products_[item]; }
  std::uint64_t product_of(std::string_view name) const;  // Of any item, also a dormant or an unknown one.
  // Whether any item that has a number is a variant. If not, each is a product of its own.
  bool has_variants() const { return variants_ > 0; }

  // Both are sorted.
  std::vector<std::string> unavailable_names() const;
  std::vector<std::string> names_from_files() const;
  std::size_t left_out_as_undescribed() const;
  void for_each_dormant(const std::function<void(const NameDigest&, const Item&)>& visit) const {
    dormant_.for_each(visit);
  }

  // The rest is for the owner.
  const Item& get(std::string_view name);

  // For an item without a number.
  ItemId add(const std::string& name);
  // Without a time, the event counts as the newest, as of `now`. An item that is then offered has a number. The delta
  // hears of nothing that stays as it was.
  void describe(const Event& event, Time now, Time horizon, Delta& delta);
  // Drops what was said of the item until then.
  void mark_deleted(const std::string& name, Time time, Delta& delta);
  // An item that only `item` events describe *lapses* when the window has passed the newest of them.
  bool has_any_to_lapse(Time horizon) const { return !lapsing_.empty() && lapsing_.begin()->first < horizon; }
  void lapse_oldest(Delta& delta);
  void count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign);
  void note_new_conditions() { ++version_; }
  // Frees the number of an unused item.
  void release(ItemId item);
  // Drops a dormant item unless it matters at the horizon.
  void expire(const NameDigest& item, Time horizon);

  // After the key is known: indexes the descriptions.
  void open(bool rebuilding, Time horizon);
  std::size_t index_bytes() const;

 private:
  void grow(std::size_t size);
  void index(ItemId item);
  Item& edit(const std::string& name);
  void judge(ItemId item);
  // `change` returns whether it changed a field.
  void revise(const std::string& name, const std::function<bool(Item&)>& change, Delta& delta);
  void note_catalogue(Delta& delta);
  void watch_for_lapse(ItemId item);
  void stop_watching(ItemId item);
  void note_product(ItemId item);
  std::vector<std::string> names_of(const std::function<bool(const Item&)>& is_wanted) const;

  const EngineSettings& settings_;
  const DigestKey& key_;
  ResidentTable<Item> items_;
  ResidentTable<ItemTotals> totals_;
  CachedTable<NameDigest, Item> dormant_;
  SingleRecord meta_;
  TermIndex terms_;
  VectorIndex vectors_;
  std::set<std::pair<Time, ItemId>> lapsing_;
  boost::unordered_flat_map<std::string, ItemId, TextHash, std::equal_to<>> ids_;
  std::vector<std::uint8_t> standings_;
  std::vector<bool> eligible_;  // A list asks about thousands, and bits stay in the cache.
  std::vector<std::uint64_t> products_;
  std::vector<bool> is_variant_;
  std::set<ItemId> unused_;
  std::vector<ItemId> free_;  // A heap, with the least on top.
  std::size_t live_items_ = 0, variants_ = 0, long_name_bytes_ = 0;
  bool has_catalogue_ = false;  // Whether a file or the topic has ever described an item.
  std::uint64_t version_ = 0, cells_ = 0, repeaters_ = 0, engaged_ = 0, engagement_sum_ = 0;
};

}  // namespace freshet
