#pragma once

#include "engine/publishing/list_maker.h"
#include "engine/publishing/placement_search.h"
#include "engine/publishing/refresh_queue.h"
#include "engine/publishing/rule_clock.h"

namespace freshet {

// Decides when each of a scenario's lists is published, and remembers which items each published list contains. A
// list's *subject* is what the list is for: a user's id, an item's id, or 0 if the scenario has one list for everybody.
// Only the owner thread may use it.
class ScenarioFeed {
 public:
  struct Tags {
    TableTag shown, counts, outdated, too_short, idle, record, reverse_index, placements, clock;
    static Tags under(TableTag slot);
  };
  // The dependencies and buffers that all feeds share. Only one feed uses them at a time.
  struct Workspace {
    const View& view;
    const Recommender& recommender;
    Ncf* ncf;  // Null if NCF is off.
    const Ownership& ownership;
    Tables& tables;
    Gatekeeper& gatekeeper;
    Workers& workers;
    std::vector<List> lists{kListsPerGroup};
    std::vector<std::vector<Pick>> picks{kListsPerGroup};
    std::vector<Pool<Recommender::Scratch>::Lease> scratch;  // One for each worker.
  };

  ScenarioFeed(Workspace& workspace, ListKind kind, const Tags& tags);
  // Call it first, and after each change of the scenarios. If this scenario has changed, all its lists become outdated.
  void follow(const Scenario& scenario);

  // Publishes the lists of the users whom the round changed, and then a bounded number of other lists. If the budget
  // defers lists, they only become outdated.
  void publish_round(const RoundChanges& changes, const Budget& budget, ListSink& sink);
  // Publishes waiting lists: first those that contain a removed item, then outdated ones, and then those that a new
  // item may belong in. It makes at most `lists` lists, and searches at most `looks` users' lists for removed items.
  void publish_in_background(std::size_t lists, std::size_t looks, ListSink& sink);
  std::size_t waiting() const;
  void publish_now(std::span<const Id> subjects, ListSink& sink) { publish(subjects, Send::kAlways, sink); }
  void republish_all();

  // Call these whether or not the lists are published.
  void note_removed(ItemId item);
  void forget(Id subject);

  Scenario::For is_for() const { return scenario_->is_for(); }
  ListKey key_of(std::string_view id) const {
    return {kind_, std::string(id), kind_ == ListKind::kScenario ? scenario_->name : ""};
  }
  bool owns_user(UserId user) const;
  // Returns kNoId if no list can have that id.
  Id subject_named(std::string_view id) const;
  // Reads the published lists of these subjects into the cache, as CachedTable::load does.
  void load_lists(std::vector<Id> subjects) { shown_.load(std::move(subjects), workspace_.workers); }
  void prefetch_lists(std::span<const Id> few) const;
  bool any_list_holds(ItemId item) const { return item < list_counts_.size() && list_counts_[item].count > 0; }
  bool has_list(Id subject) { return !shown_.get(subject).empty(); }
  bool shows(Id subject, ItemId item) { return std::ranges::count(shown_.get(subject).values, item) > 0; }
  std::size_t resident_bytes() const { return idle_.resident_bytes(); }

 private:
  // When to publish a list. kIfChanged skips one that has the same items in the same order as before. kUnlessStillEmpty
  // skips only one that was empty and still is. kIfItPlacesAnItem publishes one that PlacementSearch accepts.
  enum class Send { kIfChanged, kUnlessStillEmpty, kAlways, kIfItPlacesAnItem };

  bool any_arm(const std::function<bool(const Scenario&)>& test) const;
  std::size_t own_share_of(std::size_t turns);
  void build_reverse_index();
  void defer_round(const RoundChanges& changes, ListSink& sink);
  void note_outdated(const RoundChanges& changes);
  void note_described(std::span<const ItemId> items, std::span<const ItemId> offered);
  void outdate_lists_of(ItemId item);
  void outdate_short_lists();
  void follow_clock();
  std::size_t subject_count() const;
  Id subject_after(Id subject) const;
  std::vector<Id> subjects_likely_to_want(ItemId item) const;
  // Returns how many lists it made.
  std::size_t publish_waiting(std::size_t lists, std::size_t looks, ListSink& sink);
  void outdate_lists_containing(ItemId item);
  void outdate_partners(ItemId item);
  void make_list(Id subject, Recommender::Scratch& scratch, std::vector<Pick>& picks, List& list) const;
  void publish(std::span<const Id> subjects, Send send, ListSink& sink);
  bool remember(Id subject, std::span<const Pick> picks);
  void find_lists_with_removed(std::size_t most, std::size_t looks, std::vector<UserId>& users);

  Workspace& workspace_;
  const View& view_;
  const ListKind kind_;
  const Scenario* scenario_ = nullptr;
  std::vector<const Scenario*> arms_;  // Outside an experiment, the only arm is the scenario itself.
  std::string definition_;
  bool reads_attributes_ = false, depends_on_now_ = false;
  CachedTable<Id, VectorRecord<ItemId>> shown_;
  // A reverse index from items to lists costs ten writes for every list, so the plain recommendations do without one.
  // They only count the lists that contain each item, which tells whether a search through all lists is needed, and
  // when it can stop.
  ResidentTable<CountRecord<std::uint32_t>> list_counts_;
  CachedTable<ItemId, Column> reverse_index_;
  bool has_reverse_index_ = false;
  IdSet outdated_, too_short_;
  RefreshQueue idle_;
  PlacementSearch placements_;
  RuleClock clock_;
  SingleRecord record_;
  std::vector<ItemId> removed_;
  std::vector<float> global_list_scores_;
  Id search_cursor_ = 0, outdated_cursor_ = 0;
  std::size_t share_remainder_ = 0;
};

}  // namespace freshet
