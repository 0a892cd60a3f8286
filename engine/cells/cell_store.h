#pragma once

#include <bitset>

#include "engine/cells/baskets.h"
#include "engine/cells/delete_markers.h"
#include "engine/cells/delta.h"
#include "engine/cells/event_clock.h"
#include "engine/cells/rating_counts.h"
#include "engine/cells/users.h"
#include "engine/settings/settings.h"
#include "engine/store/id_set.h"

namespace freshet {

// The buffers that a thread needs to read cells that are not in memory.
struct CellScratch {
  User user;
  Column column;
  std::vector<Id> ids;
};

// The users, the items and their cells, with the totals that follow from them. This class does not interpret events:
// callers tell it what to change, and it records each change in a Delta. No call trims the tables. Any thread may call
// the const methods while the owner thread is not writing.
class CellStore {
 public:
  // Work that spans many deltas. Each call does a little, and returns false once there is nothing left.
  using Task = std::function<bool()>;

  CellStore(const EngineSettings& settings, Tables& tables, bool rebuilding);

  NameDigest digest(std::string_view name) const { return key_.digest(name); }
  const EventTypes& types() const { return settings_.types; }
  // Returns kDeleteKind for a type that has no weight.
  FactKind kind_of(const std::string& type) const;
  FactKind purchase_kind() const { return purchase_kind_; }
  bool is_counted(FactKind kind) const {
    return kind == kRatingKind || kind == kDislikeKind || rules_.weights[kind] > 0;
  }
  const std::string& kind_name(FactKind kind) const { return kind_names_[kind]; }
  std::size_t kind_count() const { return kind_names_.size(); }
  const Catalog& catalog() const { return catalog_; }
  const Baskets& baskets() const { return baskets_; }

  const HistoryRules& rules() const { return rules_; }
  const RatingCounts& ratings() const { return ratings_; }
  double mean_rating() const { return mean_rating_; }
  std::optional<RatingScale> scale() const { return scale_; }
  // Whether the cell shows interest in its item. A dislike does not, nor does the lowest rating or a very low
  // engagement.
  bool shows_interest(const Cell& cell) const {
    return !cell.disliked() && !(cell.rated() && cell.value <= bottom_rating_) &&
           (cell.engagement == 0 || cell.engagement >= least_engagement_);
  }
  const EventClock& clock() const { return clock_; }
  // The start of the window. All events before it have expired.
  Time horizon() const { return settings_.window == 0 ? kNever : earlier_by(settings_.window, clock_.newest()); }
  const IdSet& user_ids() const { return user_ids_; }
  UserId user_count() const { return user_count_; }  // All user ids are below this count.
  std::uint64_t live_users() const { return live_users_; }
  std::uint64_t live_cells() const { return live_cells_; }
  std::uint64_t erasures() const { return erasures_; }

  UserId peek_user_id(std::string_view name) const;
  const User& peek_user(UserId user, User& scratch) const { return users_.peek(user, scratch); }
  Time peek_marked_until(UserId user, std::string_view item) const;
  void prefetch_users(std::span<const UserId> few) const;
  std::span<const UserId> users_of(ItemId item, CellScratch& scratch) const;
  // Visits every user who has a live cell with the item.
  void for_each_user_of(ItemId item, CellScratch& scratch, const std::function<void(UserId, const User&)>& visit) const;
  // Visits every user who has a live cell.
  void for_each_user(const std::function<void(UserId, const User&)>& visit) const;
  // Adds a message to `differences` wherever the stored totals differ from a recount.
  void verify(std::vector<std::string>& differences) const;

  // Only the owner thread may call the remaining methods. Unlike the `peek` methods, these may always fill the cache.
  UserId find_user(std::string_view name) { return directory_.get(digest(name)).user; }
  const DirectoryEntry& entry_of(const NameDigest& user) { return directory_.get(user); }
  const User& user(UserId user) { return users_.get(user); }
  // The result is empty if the user or the item is kNoId.
  Facts facts_of(UserId user, ItemId item);
  // Returns when the user last deleted the item. It may return kNever instead of a time before `relevant_from`.
  Time marked_until(UserId user, std::string_view item, Time relevant_from = kNever);
  // The oldest time among the user's facts, delete markers and purchases, or INT64_MAX if there are none.
  Time oldest_time_of(UserId user);
  // Reads the events' users into the cache, as CachedTable::load does. Returns the ids of those who are known.
  std::vector<UserId> load_users_of(std::span<const Event> events, Workers& workers);

  // An event's user and item, looked up in advance. If `item` is kNoId, the item may have been added since.
  struct Lookup {
    NameDigest user;
    ItemId item = kNoId;
  };
  std::array<Lookup, kLookAhead> look_up(std::span<const Event> few) const;

  // Sets the delta that records changes. Call it before making any.
  void write_to(Delta& delta) { delta_ = &delta; }
  Delta& delta() { return *delta_; }
  // Makes deltas report changes to the facts of these kinds.
  void watch(const std::bitset<256>& kinds) { watched_kinds_ = kinds; }
  Catalog& edit_catalog() { return catalog_; }
  Baskets& edit_baskets() { return baskets_; }
  EventClock& edit_clock() { return clock_; }

  UserId intern_user(const NameDigest& key, std::string_view name);
  // Frees the id of a user who has no fact or delete marker left. Until this call, the name is kept for tombstones.
  void release_if_empty(UserId user);
  void set_expiry_check(UserId user, Time time) { users_.edit(user).expiry_check = time; }
  void set_erased_until(const NameDigest& user, Time time) { directory_.edit(user).erased_until = time; }
  void count_erasure() { ++erasures_; }
  void for_each_entry(const std::function<void(const NameDigest&, const DirectoryEntry&)>& visit) const {
    directory_.for_each(visit);
  }

  // Every change to a cell goes through here. `edit` changes its facts, and the result says whether anything was
  // stored. If the cell's present value was computed under other rules, pass those as `counted_by`.
  template <class Edit>
  bool change_cell(UserId user, ItemId item, const Edit& edit, const Valuation* counted_by = nullptr) {
    const History& unchanged = users_.get(user).history;
    const std::size_t place = unchanged.place_of(item);
    unchanged.get_facts(item, place, old_facts_);
    new_facts_ = old_facts_;
    edit(new_facts_);
    if (new_facts_ == old_facts_ && (counted_by == nullptr || old_facts_.empty())) {
      if (unchanged.cell_count() == 0) delta_->emptied.push_back(user);
      return false;
    }
    store_new_facts(user, item, place, counted_by != nullptr ? *counted_by : rules_);
    return true;
  }
  // Unlike `change_cell`, it may make the cell older.
  bool replace_facts(UserId user, ItemId item, const Facts& facts);
  void mark_deleted(UserId user, std::string_view item, Time time);
  void drop_from_cell(UserId user, ItemId item, Time until);
  // Drops the user's data up to that time. Returns the number of cells and purchases changed, plus one if any delete
  // markers were dropped.
  std::size_t drop_until(UserId user, Time until);

  // Call it after the ratings have changed.
  void update_scale();
  bool has_bounds_to_move() const { return wanted_bounds() != bounds(); }
  // Returns a task that clamps outlier ratings to new bounds. Returns null if the bounds have not moved, or if more
  // than `most_users` users have outliers.
  Task reclamp_task(std::size_t most_users);
  // Returns the count of user ids. Call `rebuild_user` next for each of those users, in ascending order.
  UserId begin_rebuild() { return std::exchange(user_count_, 0); }
  void rebuild_user(UserId user);

 private:
  void read_meta(ByteReader& in);
  void write_meta(ByteWriter& out) const;
  bool has_markers(UserId user) { return newest_marker_ != kNever && !markers_.get(user).empty(); }
  RatingScale bounds() const { return {rules_.least_rating, rules_.greatest_rating}; }
  RatingScale wanted_bounds() const { return settings_.rating_scale.value_or(ratings_.outlier_bounds()); }
  void set_bounds(RatingScale bounds);
  void store_new_facts(UserId user, ItemId item, std::size_t place, const Valuation& counted_by);
  void count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after);
  void note_sequence(UserId user, std::span<const Cell> recent, std::size_t at, int sign);
  bool may_be_seed(std::span<const Cell> recent, const Cell& cell) const;

  const EngineSettings& settings_;
  DigestKey key_ = DigestKey::random();
  Catalog catalog_;
  CachedTable<NameDigest, DirectoryEntry> directory_;
  IdSet user_ids_;
  CachedTable<UserId, User> users_;
  CachedTable<UserId, DeleteMarkers> markers_;
  CachedTable<ItemId, Column> columns_;
  // For each of kUsualBounds, the users who have, or once had, a rating beyond it.
  std::array<IdSet, RatingCounts::kUsualBounds.size()> raters_beyond_;
  SingleRecord meta_, clock_record_;
  Baskets baskets_;
  std::vector<std::string> kind_names_ = {"delete", "rating", std::string(EventTypes::kDislike), ""};
  EventClock clock_;
  FactKind purchase_kind_ = kDeleteKind;
  std::bitset<256> watched_kinds_;
  Time newest_marker_ = kNever;  // Events after this time need not be checked against the delete markers.
  UserId user_count_ = 0;
  std::uint64_t erasures_ = 0, live_users_ = 0, live_cells_ = 0;
  RatingCounts ratings_;
  HistoryRules rules_;
  std::optional<RatingScale> scale_;
  double mean_rating_ = 0;
  Hundredths bottom_rating_ = 0;
  std::uint32_t least_engagement_ = 0;

  Facts old_facts_, new_facts_;
  Delta* delta_ = nullptr;
};

}  // namespace freshet
