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

// Sums over an item's live cells. A dislike counts in `cells` but not in `users`, and `buyers` counts only purchases.
struct ItemTotals {
  std::uint32_t cells = 0, users = 0, ratings = 0, buyers = 0;
  std::uint32_t repeaters = 0;  // The users who have events on the item at more than one time.
  std::uint32_t engaged = 0;    // The cells that have an engagement.
  std::int64_t rating_sum = 0;
  std::int64_t value_squares = 0;
  std::int64_t engagement_sum = 0;  // In engagement steps, counted from 0.

  void count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign);
  bool operator==(const ItemTotals&) const = default;
  void write(ByteWriter& out) const { out.put(*this); }
  void read(ByteReader& in) { in.get(*this); }
  bool empty() const { return cells == 0; }
  std::size_t heap_size() const { return 0; }
};

// The items. An item that has a live cell, or is offered (Item::is_offered), has an id and is held in memory. Any other
// item that has a description or was deleted is *dormant*: it has no id, and is kept in the store under the digest of
// its name. Any thread may call the const methods while the owner thread is not writing.
class Catalog {
 public:
  Catalog(const EngineSettings& settings, Tables& tables, const DigestKey& key, bool rebuilding);

  // All ids are below this size. The item at a free id has an empty name.
  std::size_t size() const { return items_.size(); }
  ItemId find(std::string_view name) const;  // Returns kNoId if the item has no id.
  const Item& operator[](ItemId item) const { return items_[item]; }
  std::string_view name(ItemId item) const { return items_[item].name; }
  const ItemTotals& totals(ItemId item) const { return totals_[item]; }
  const TermIndex& terms() const { return terms_; }
  const VectorIndex& vectors() const { return vectors_; }
  // Increases whenever the items that a condition matches may have changed.
  std::uint64_t version() const { return version_; }
  // Whether the item may appear in a list. A described item may, unless it is unavailable, is deleted, or has lapsed
  // and has no cell. An item without a description needs at least one user, and may not appear if descriptions are
  // required.
  bool eligible(ItemId item) const { return eligible_[item]; }
  // The item's popularity bucket: 0 if it is not eligible, 1 if it has no users, and from there about 8 more for each
  // doubling of its users. Use it to scan many items, since a byte each stays in the CPU cache and the totals would
  // not.
  std::uint8_t popularity_bucket(ItemId item) const { return popularity_buckets_[item]; }
  static std::uint8_t popularity_bucket_for(std::uint32_t users) {
    return users == 0
               ? 1
               : 2 + (std::bit_cast<std::uint32_t>(static_cast<float>(std::min(users, 1U << 31))) >> 20) - (127 << 3);
  }
  // Estimates the number of users from a popularity bucket. The result is at least 8/9 of the true number.
  static float rough_users_at(std::uint8_t popularity_bucket) {
    return popularity_bucket < 2 ? 0 : std::bit_cast<float>((popularity_bucket - 2 + (127 << 3)) << 20);
  }
  float rough_users(ItemId item) const { return rough_users_at(popularity_buckets_[item]); }
  // Whether the item has a user or is offered.
  bool is_known(ItemId item) const { return totals_[item].users > 0 || items_[item].is_offered(); }
  std::size_t live_items() const { return live_items_; }  // Counts the items that have at least one user.
  // The share of all cells whose user came back to the item.
  float repeat_rate() const { return static_cast<float>(repeaters_) / static_cast<float>(cells_ + 1); }
  // The mean engagement, from 0 to 1, of the cells that have one. It is 0 if none has.
  float mean_engagement() const {
    return engaged_ == 0 ? 0
                         : static_cast<float>(engagement_sum_) / static_cast<float>(engaged_ * (kFullEngagement - 1));
  }
  // The items that have an id but no longer need one, and are waiting for `release`.
  const std::set<ItemId>& unused() const { return unused_; }
  // Finds an item by name, even a dormant one. An unknown name gives an empty record. The result may refer to
  // `scratch`.
  const Item& peek(std::string_view name, Item& scratch) const;

  // Returns a key that a product's variants share with their parent item. The key is the same in every state.
  std::uint64_t product_of(ItemId item) const { return products_[item]; }
  std::uint64_t product_of(std::string_view name) const;  // This also works for dormant and unknown items.
  // Whether any item that has an id is a variant. If none is, each item is a product of its own.
  bool has_variants() const { return variants_ > 0; }

  // Both results are sorted.
  std::vector<std::string> unavailable_names() const;
  std::vector<std::string> names_from_files() const;
  std::size_t left_out_as_undescribed() const;
  void for_each_dormant(const std::function<void(const NameDigest&, const Item&)>& visit) const {
    dormant_.for_each(visit);
  }
  static constexpr std::size_t kDormantSlices = CachedTable<NameDigest, Item>::kSlices;
  void for_each_dormant_in_slice(std::size_t slice,
                                 const std::function<void(const NameDigest&, const Item&)>& visit) const {
    dormant_.for_each_in_slice(slice, visit);
  }

  // Only the owner thread may call the remaining methods.
  const Item& get(std::string_view name);

  // Assigns an id to an item that has none.
  ItemId add(const std::string& name);
  // Applies an item's description. An event without a time counts as the newest, as of `now`. If the item is then
  // offered, it gets an id. The delta records only actual changes.
  void describe(const Event& event, Time now, Time horizon, Delta& delta);
  // Drops the parts of the item's description that were set up to that time.
  void mark_deleted(const std::string& name, Time time, Delta& delta);
  // An item that only `item` events describe *lapses* when the newest of those events leaves the window.
  bool has_any_to_lapse(Time horizon) const { return !lapsing_.empty() && lapsing_.begin()->first < horizon; }
  void lapse_oldest(Delta& delta);
  void count(const Cell& cell, std::span<const Fact> facts, FactKind purchase, int sign);
  void note_new_conditions() { ++version_; }
  // Frees the id of an unused item.
  void release(ItemId item);
  // Drops a dormant item if it stopped mattering before the horizon: see Item::matters_until.
  void expire(const NameDigest& item, Time horizon);

  // Indexes the descriptions. Call it once the digest key has been loaded.
  void open(bool rebuilding, Time horizon);
  std::size_t index_bytes() const;

 private:
  void grow(std::size_t size);
  void index(ItemId item);
  Item& edit(const std::string& name);
  void update_eligibility(ItemId item);
  // `change` must return whether it changed a field.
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
  std::vector<std::uint8_t> popularity_buckets_;
  std::vector<bool> eligible_;  // One bit each, since making a list checks thousands of items.
  std::vector<std::uint64_t> products_;
  std::vector<bool> is_variant_;
  std::set<ItemId> unused_;
  std::vector<ItemId> free_;  // The free ids, as a min-heap.
  std::size_t live_items_ = 0, variants_ = 0, long_name_bytes_ = 0;
  bool has_catalogue_ = false;  // Whether a catalogue file or topic has ever described an item.
  std::uint64_t version_ = 0, cells_ = 0, repeaters_ = 0, engaged_ = 0, engagement_sum_ = 0;
};

}  // namespace freshet
