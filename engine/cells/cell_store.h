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

// What a thread needs to read cells that are not in memory.
struct CellScratch {
  User user;
  Column column;
  std::vector<Id> ids;
};

// The users, the items and their cells, with the totals that follow from them. It knows no events: it is told what to
// change, and writes each change into a Delta. No call trims the tables. Any thread may make const calls while the
// owner changes nothing.
class CellStore {
 public:
  // Work that spans many deltas. Each call does a little, and returns false once there is nothing left.
  using Task = std::function<bool()>;

  CellStore(const EngineSettings& settings, Tables& tables, bool rebuilding);

  NameDigest digest(std::string_view name) const { return key_.digest(name); }
  // kDeleteKind for a type that has no weight.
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
  // Whether the cell speaks for its item: no dislike, no rating at the bottom of the scale, and not left at once.
  bool shows_interest(const Cell& cell) const {
    return !cell.disliked() && !(cell.rated() && cell.value <= bottom_rating_) &&
           (cell.engagement == 0 || cell.engagement >= least_engagement_);
  }
  const EventClock& clock() const { return clock_; }
  // The window has passed all events before it.
  Time horizon() const { return settings_.window == 0 ? kNever : earlier_by(settings_.window, clock_.newest()); }
  const IdSet& user_ids() const { return user_ids_; }
  UserId user_count() const { return user_count_; }  // Numbers lie below it.
  std::uint64_t live_users() const { return live_users_; }
  std::uint64_t live_cells() const { return live_cells_; }
  std::uint64_t erasures() const { return erasures_; }

  UserId peek_user_id(std::string_view name) const;
  const User& peek_user(UserId user, User& scratch) const { return users_.peek(user, scratch); }
  Time peek_marked_until(UserId user, std::string_view item) const;
  void prefetch_users(std::span<const UserId> few) const;
  std::span<const UserId> users_of(ItemId item, CellScratch& scratch) const;
  // Every user who has a live cell with the item.
  void for_each_user_of(ItemId item, CellScratch& scratch, const std::function<void(UserId, const User&)>& visit) const;
  // Every user with a live cell.
  void for_each_user(const std::function<void(UserId, const User&)>& visit) const;
  // Adds to `differences` where the kept totals differ from a recount.
  void verify(std::vector<std::string>& differences) const;

  // The rest is for the owner. These fill the cache.
  UserId find_user(std::string_view name) { return directory_.get(digest(name)).user; }
  const DirectoryEntry& entry_of(const NameDigest& user) { return directory_.get(user); }
  const User& user(UserId user) { return users_.get(user); }
  // Empty if either is kNoId.
  Facts facts_of(UserId user, ItemId item);
  // When the user last deleted the item. It may give kNever for a time before `relevant_from`.
  Time marked_until(UserId user, std::string_view item, Time relevant_from = kNever);
  // Of the user's facts, markers and purchases; INT64_MAX if there are none.
  Time oldest_time_of(UserId user);
  // As CachedTable::load. It returns those of the events' users who are known.
  std::vector<UserId> load_users_of(std::span<const Event> events, Workers& workers);

  // What was found out about an event ahead of its turn. The item may have been added since.
  struct Lookup {
    NameDigest user;
    ItemId item = kNoId;
  };
  std::array<Lookup, kLookAhead> look_up(std::span<const Event> few) const;

  // Before any change.
  void write_to(Delta& delta) { delta_ = &delta; }
  Delta& delta() { return *delta_; }
  // Deltas tell of the facts of these kinds.
  void watch(const std::bitset<256>& kinds) { watched_kinds_ = kinds; }
  Catalog& edit_catalog() { return catalog_; }
  Baskets& edit_baskets() { return baskets_; }
  EventClock& edit_clock() { return clock_; }

  UserId intern_user(const NameDigest& key, std::string_view name);
  // Frees the number of a user who has no fact or marker left. Until then the name is there for tombstones.
  void release_if_empty(UserId user);
  void set_expiry_check(UserId user, Time time) { users_.edit(user).expiry_check = time; }
  void set_erased_until(const NameDigest& user, Time time) { directory_.edit(user).erased_until = time; }
  void count_erasure() { ++erasures_; }
  void for_each_entry(const std::function<void(const NameDigest&, const DirectoryEntry&)>& visit) const {
    directory_.for_each(visit);
  }

  // The one path by which a cell changes. `counted_by` gave it the value that it has.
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
  // Returns how many cells, purchases and markers it changed.
  std::size_t drop_until(UserId user, Time until);

  // After a change of the ratings.
  void update_scale();
  bool has_bounds_to_move() const { return wanted_bounds() != bounds(); }
  // Gives stray ratings their bound, if that has moved and at most so many users have one. Null if it does nothing.
  Task rebounding(std::size_t most_users);
  // Returns the count of users' numbers so far. Each user among them then needs `rebuild_user`, in order.
  UserId begin_rebuild() { return std::exchange(user_count_, 0); }
  void rebuild_user(UserId user);

 private:
  void read_meta(ByteReader& in);
  void write_meta(ByteWriter& out) const;
  bool has_markers(UserId user) { return newest_marker_ != kNever && !markers_.get(user).empty(); }
  RatingScale bounds() const { return {rules_.least_rating, rules_.greatest_rating}; }
  RatingScale wanted_bounds() const { return settings_.rating_scale.value_or(ratings_.bounds_for_strays()); }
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
  // For each usual bound, the users who have, or had, a rating beyond it.
  std::array<IdSet, RatingCounts::kUsualBounds.size()> raters_beyond_;
  SingleRecord meta_, clock_record_;
  Baskets baskets_;
  std::vector<std::string> kind_names_ = {"delete", "rating", std::string(EventTypes::kDislike), ""};
  EventClock clock_;
  FactKind purchase_kind_ = kDeleteKind;
  std::bitset<256> watched_kinds_;
  Time newest_marker_ = kNever;  // Later events need no look at the markers.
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
