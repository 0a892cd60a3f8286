#pragma once

#include <bitset>

#include "engine/cells/delete_markers.h"
#include "engine/cells/delta.h"
#include "engine/cells/event_clock.h"
#include "engine/cells/logins.h"
#include "engine/cells/orders.h"
#include "engine/cells/rating_counts.h"
#include "engine/cells/users.h"
#include "engine/store/id_set.h"

namespace freshet {

// What a thread needs to read cells that are not in memory.
struct CellScratch {
  User user;
  Column column;
  std::vector<Id> ids;
};

// The cells: the truth from which all statistics derive. It turns events into deltas, and calls nobody. No call trims
// the tables; each ends when its delta is full. Any thread may make const calls while the owner changes nothing.
class Cells {
 public:
  // With `rebuilding`, it starts with the task of putting every stored event through the present settings.
  Cells(const EngineSettings& settings, Tables& tables, bool rebuilding, const ReportProgress& progress = {});

  // Applies events in order, and returns how many.
  std::size_t apply(std::span<const Event> events, Delta& delta);
  // Ends what the window has passed, and takes what that cost off `budget`. False if no more can be done within it.
  bool expire(std::size_t& budget, Delta& delta);
  // Starts the task of giving stray ratings their bound, if that has moved and at most so many users have one.
  void rebound_strays(std::size_t most_users);
  // A task spans many deltas, as the delete of a popular item does. Finish it before any other change.
  bool has_task() const { return task_ != nullptr; }
  void continue_task(Delta& delta);
  // Whether nothing waits for `expire` or `rebound_strays`.
  bool is_tidy() const {
    return !expiry_.has_any_before(horizon()) && !attribution_.needs_expiry() && wanted_bounds() == bounds();
  }

  // Frees the number of a user who has no fact, marker or order line left. Until then the name is there for tombstones.
  void release_if_empty(UserId user);
  // Frees the number of an unused item, to which nothing may refer any longer.
  void release_item(ItemId item);
  // Whether applying the event would change its cell.
  bool would_change(const Event& event);

  // After each change of the scenarios. Deltas then tell of the facts of these kinds.
  void configure(const Scenarios& scenarios, const std::bitset<256>& watched_kinds);

  // All that is held about the user, as events in order of time. Deletes are held only as digests.
  std::vector<Event> events_of(const std::string& user) const;
  const Attribution& attribution() const { return attribution_; }
  const Orders& orders() const { return orders_; }
  NameDigest digest(std::string_view name) const { return key_.digest(name); }
  // kDeleteKind for a type that has no weight.
  FactKind kind_of(const std::string& type) const;
  const Catalog& catalog() const { return catalog_; }

  const HistoryRules& rules() const { return rules_; }
  const RatingCounts& ratings() const { return ratings_; }
  double mean_rating() const { return mean_rating_; }
  std::optional<RatingScale> scale() const { return scale_; }
  // Whether the cell speaks for its item: no dislike, and no rating at the bottom of the scale.
  bool shows_interest(const Cell& cell) const {
    return !cell.disliked() && !(cell.rated() && cell.value <= bottom_rating_);
  }
  const std::string& kind_name(FactKind kind) const { return kind_names_[kind]; }
  std::size_t kind_count() const { return kind_names_.size(); }
  const EventClock& clock() const { return clock_; }
  const IdSet& user_ids() const { return user_ids_; }
  UserId user_count() const { return user_count_; }  // Numbers lie below it.
  // So many that most may be on disk. Work that reads users at random then holds back; results must not depend on what
  // is really cached.
  bool has_many_users() const { return live_users_ > 1 << 18; }
  std::uint64_t live_users() const { return live_users_; }
  std::uint64_t live_cells() const { return live_cells_; }
  std::uint64_t erasures() const { return erasures_; }
  // Since it was opened: interactions that the window had passed, and those that came late and changed a cell.
  std::uint64_t too_old() const { return too_old_; }
  std::uint64_t late() const { return late_; }
  // Since it was opened: events that were dropped for lying in the hour after their user's erasure.
  std::uint64_t just_erased() const { return just_erased_; }

  // For the owner: these fill the cache.
  UserId find_user(std::string_view name) { return directory_.get(digest(name)).user; }
  const User& user(UserId user) { return users_.get(user); }
  // As CachedTable::load. It returns those of the events' users who are known.
  std::vector<UserId> load_users_of(std::span<const Event> events, Workers& workers);

  UserId peek_user_id(std::string_view name) const;
  const User& peek_user(UserId user, User& scratch) const { return users_.peek(user, scratch); }
  void prefetch_users(std::span<const UserId> few) const;
  std::span<const UserId> users_of(ItemId item, CellScratch& scratch) const;
  // Every user who has a live cell with the item.
  void for_each_user_of(ItemId item, CellScratch& scratch, const std::function<void(UserId, const User&)>& visit) const;
  // Every user with a live cell.
  void for_each_user(const std::function<void(UserId, const User&)>& visit) const;
  // Adds to `differences` where the kept totals differ from a recount.
  void verify(std::vector<std::string>& differences) const;

 private:
  // When to look for what the window has passed.
  struct Check {
    enum class Subject : std::uint64_t { kUser, kErasure, kDormantItem, kLogins };
    Time time = 0;
    Subject subject = Subject::kUser;
    NameDigest key;  // Of a name; or, for kUser, the user's number in `low`.
    auto operator<=>(const Check&) const = default;
  };

  void read_meta(ByteReader& in);
  void write_meta(ByteWriter& out) const;
  Time horizon() const { return settings_.window == 0 ? kNever : earlier_by(settings_.window, clock_.newest()); }

  // What was found out about an event ahead of its turn. The item may have been added since.
  struct Lookup {
    NameDigest user;
    ItemId item = kNoId;
  };
  std::array<Lookup, kLookAhead> look_up(std::span<const Event> few) const;
  void apply(const Event& event, const Lookup& lookup);
  Time time_of(const Event& event) const {
    return event.time.value_or(clock_.newest() == kNever ? 0 : clock_.newest());
  }
  // Whether the window, or a delete of the event's user, item or cell, has passed its time.
  bool is_overruled(const Event& event, const DirectoryEntry& user, ItemId item);
  Time deleted_until(const Event& event, const DirectoryEntry& user, ItemId item);
  void count_if_just_erased(const Event& event, const Lookup& lookup);
  // The facts that an interaction states; none if its type is ignored.
  std::span<Fact> facts_of(const Event& event, ItemId item);
  void interact(const Event& event, const Lookup& lookup);
  void delete_cell(const Event& event, const Lookup& lookup);
  void return_purchase(const Event& event, const Lookup& lookup);
  // Makes the cell's purchases those that stand.
  void restate_purchases(UserId user, ItemId item);
  void note_impression(const Event& event, const Lookup& lookup);
  // For an alias's event: applies it as its owner's, and returns false if it is still the alias's own.
  bool apply_for_owner(const Event& event, const Lookup& lookup);
  void identify(const Event& event, const Lookup& lookup);
  void hand_over(UserId alias, const Orders::Buyer& to, Time until);
  void erase_with_aliases(const std::string& name, Time until);
  void erase_user(const NameDigest& key, Time until);
  void drop_from_cell(UserId user, ItemId item, Time until);
  void erase_item(const std::string& name, Time until);
  void describe_item(const Event& event);
  UserId intern_user(const NameDigest& key, const std::string& name);
  void mark_deleted(UserId user, std::string_view item, Time time);
  bool has_markers(UserId user) { return newest_marker_ != kNever && !markers_.get(user).empty(); }
  // Returns how many cells and markers it changed.
  std::size_t drop_until(UserId user, Time until);
  std::size_t expire_user(UserId user);
  void schedule_expiry(UserId user, Time time);
  void schedule_oldest(UserId user);
  void schedule_if_dormant(std::string_view name);
  void schedule(Check::Subject subject, const NameDigest& key, Time time);
  void start_rebuild(const ReportProgress& progress);
  void rebuild_user(UserId user);

  RatingScale bounds() const { return {rules_.least_rating, rules_.greatest_rating}; }
  RatingScale wanted_bounds() const { return settings_.rating_scale.value_or(ratings_.bounds_for_strays()); }
  void set_bounds(RatingScale bounds);
  // The one path by which a cell changes. `counted_by` gave it the value that it has.
  template <class Edit>
  bool change_cell(UserId user, ItemId item, const Edit& edit, const Valuation* counted_by = nullptr);
  void count(UserId user, const std::optional<Cell>& before, const std::optional<Cell>& after);
  void note_sequence(UserId user, std::span<const Cell> recent, std::size_t at, int sign);
  bool may_be_seed(std::span<const Cell> recent, const Cell& cell) const;
  void update_scale();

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
  TimeQueue<Check> expiry_;
  SingleRecord meta_, clock_record_;
  std::vector<std::string> kind_names_ = {"delete", "rating", std::string(EventTypes::kDislike), ""};
  EventClock clock_;
  Attribution attribution_;
  Orders orders_;
  Logins logins_;
  FactKind purchase_kind_ = kDeleteKind;
  std::bitset<256> watched_kinds_;
  bool notes_impressions_ = false;
  Time newest_marker_ = kNever;  // Events from then on need no look at the markers.
  UserId user_count_ = 0;
  std::uint64_t erasures_ = 0, live_users_ = 0, live_cells_ = 0, too_old_ = 0, late_ = 0, just_erased_ = 0;
  RatingCounts ratings_;
  HistoryRules rules_;
  std::optional<RatingScale> scale_;
  double mean_rating_ = 0;
  Hundredths bottom_rating_ = 0;

  Facts old_facts_, new_facts_, stated_;
  Delta* delta_ = nullptr;      // Of the call under way.
  std::function<bool()> task_;  // Does a little, and returns false once there is nothing left.
};

}  // namespace freshet
