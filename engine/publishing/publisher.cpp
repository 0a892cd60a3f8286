#include "engine/publishing/publisher.h"

namespace freshet {
namespace {

// The name includes the kind of subject, so a scenario that changes from users to items, say, starts with empty tables.
std::string slot_name(const Scenario& scenario) {
  return scenario.name + " " + std::to_string(static_cast<int>(scenario.is_for()));
}

}  // namespace

Publisher::Publisher(Models& models, const Recommender& recommender, Tables& tables, Gatekeeper& gatekeeper,
                     Workers& workers)
    : view_(models.view()),
      recommender_(recommender),
      gatekeeper_(gatekeeper),
      workspace_{view_, recommender, models.ncf(), ownership_, tables, gatekeeper, workers},
      recommendations_(workspace_, ListKind::kRecommendations,
                       {TableTag::kShownLists, TableTag::kShownCounts, TableTag::kUsersToRepublish,
                        TableTag::kUsersWithoutList, TableTag::kRefreshQueue, TableTag::kRecommendationsFeed,
                        TableTag::kListReverseIndex, TableTag::kPlacementSearch, TableTag::kRuleClock}),
      slots_(tables, TableTag::kFeedSlots, TableTag::kScenarioFeeds),
      embeddings_(view_, models.ncf(), ownership_, tables, gatekeeper, workers),
      record_(tables, TableTag::kPublisher, [this](ByteWriter& out) {
        out.put(credits_);
        out.put(trending_is_pending_);
        out.put_all(shown_trending_);
        out.put(unavailable_are_pending_);
      }) {
  if (reads_item_neighbors(view_.settings))
    neighbors_[0].emplace(view_, ownership_, gatekeeper, workers, ListKind::kItemNeighbors, models.item_neighbors());
  if (Neighbors* lists = models.user_neighbors())
    neighbors_[1].emplace(view_, ownership_, gatekeeper, workers, ListKind::kUserNeighbors, *lists);
  while (workspace_.scratch.size() < workers.count()) workspace_.scratch.push_back(recommender.borrow_scratch());
  credits_.fill(Budget::kMostSavedNeighborWork);
  record_.load([this](ByteReader& in) {
    in.get(credits_);
    in.get(trending_is_pending_);
    in.get_all(shown_trending_);
    in.get(unavailable_are_pending_);
  });
}

bool Publisher::follow_scenarios() {
  std::set<std::string> names;
  for (const auto& [name, scenario] : view_.scenarios.all()) {
    if (scenario.publish) names.insert(slot_name(scenario));
  }
  std::erase_if(scenarios_, [&names](const auto& entry) { return !names.contains(entry.first); });
  const bool any_dropped = slots_.keep_only(names);
  recommendations_.follow(view_.scenarios.named(kDefaultScenario));
  feeds_ = {&recommendations_};
  for (const auto& [name, scenario] : view_.scenarios.all()) {
    if (!scenario.publish) continue;
    const auto tags = ScenarioFeed::Tags::under(slots_.claim(slot_name(scenario)).tag);
    feeds_.push_back(&scenarios_.try_emplace(slot_name(scenario), workspace_, ListKind::kScenario, tags).first->second);
    feeds_.back()->follow(scenario);
  }
  published_feeds_.assign(feeds_.begin() + (publishes(ListKind::kRecommendations) ? 0 : 1), feeds_.end());
  return any_dropped;
}

bool Publisher::needs_changed_items() const {
  return std::ranges::count(feeds_, Scenario::For::kItem, &ScenarioFeed::is_for) > 0;
}

void Publisher::own(const Ownership& ownership) {
  const bool gains = !std::ranges::includes(ownership_.owned, ownership.owned);
  ownership_ = ownership;
  if (gains) republish_all();
}

ScenarioFeed* Publisher::scenario_feed_of(const ListKey& key) {
  const auto found =
      std::ranges::find(published_feeds_, key, [&key](ScenarioFeed* feed) { return feed->key_of(key.id); });
  return found == published_feeds_.end() ? nullptr : *found;
}

bool Publisher::publishes(ListKind kind) const {
  if (kind == ListKind::kUnavailable) return !view_.settings.published_kinds.empty() || !scenarios_.empty();
  return kind == ListKind::kScenario || view_.settings.publishes(kind);
}

NeighborsFeed* Publisher::feed_of(ListKind kind) {
  std::optional<NeighborsFeed>& feed = neighbors_[kind == ListKind::kItemNeighbors ? 0 : 1];
  return feed ? &*feed : nullptr;
}

void Publisher::publish_changes(const RoundChanges& changes, const Budget& budget, ListSink& sink) {
  publish_notices(sink);
  publish_availability(changes.availability, sink);
  for (ScenarioFeed* feed : feeds_) {
    for (const ItemId item : changes.removed_items) feed->note_removed(item);
  }
  if (publishes(ListKind::kRecommendations) && !budget.load.defers_lists) count_hits(changes);
  for (ScenarioFeed* feed : published_feeds_) feed->publish_round(changes, budget, sink);
  if (budget.load.defers_lists) {
    trending_is_pending_ = true;
  } else {
    publish_trending(false, sink);
  }
}

void Publisher::publish_share(const Budget& budget, ListSink& sink) {
  publish_notices(sink);
  const bool spends_credit = !budget.load.defers_lists || budget.ranks_all_rows;
  for (std::size_t axis = 0; spends_credit && axis < neighbors_.size(); ++axis) {
    std::int64_t& credit = credits_[axis];
    credit = budget.neighbor_work == INT64_MAX ? INT64_MAX : credit + budget.neighbor_work;
    if (neighbors_[axis]) neighbors_[axis]->publish_waiting(credit, budget.ranks_large_rows, sink);
    credit = std::min(credit, Budget::kMostSavedNeighborWork);
  }
  if (publishes(ListKind::kEmbeddingNeighbors) && budget.load.events > 0) {
    embeddings_.note_change();
    embeddings_.publish_waiting(budget.embedding_lists, sink);
  }
}

void Publisher::count_hits(const RoundChanges& changes) {
  std::vector<std::pair<UserId, ItemId>> choices = changes.choices;
  std::erase_if(choices, [this](const auto& choice) { return !recommendations_.owns_user(choice.first); });
  for (std::size_t at = 0; at < choices.size(); ++at) {
    if (at % kLoadedTogether == 0 && choices.size() >= kLoadedTogether) {
      std::vector<UserId> users(std::min(kLoadedTogether, choices.size() - at));
      std::ranges::transform(std::span(choices).subspan(at, users.size()), users.begin(),
                             &std::pair<UserId, ItemId>::first);
      recommendations_.load_lists(std::move(users));
    }
    if (at % kLookAhead == 0) recommendations_.prefetch_lists(FewIds(choices, at, &std::pair<UserId, ItemId>::first));
    const auto [user, item] = choices[at];
    const bool hit = recommendations_.has_list(user) ? recommendations_.shows(user, item)
                                                     : std::ranges::count(shown_trending_, item) > 0;
    hits_ += static_cast<std::uint64_t>(hit);
    ++choices_;
    gatekeeper_.trim_now_and_then();
  }
}

// Publishes the tombstones and the availability records, which must go out before any list.
void Publisher::publish_notices(ListSink& sink) {
  for (const ListKey& key : std::exchange(pending_tombstones_, {})) publish_tombstone(key, sink);
  if (std::exchange(unavailable_are_pending_, false) && publishes(ListKind::kUnavailable))
    publish_availability(view_.cells.catalog().unavailable_names(), sink);
}

void Publisher::publish_availability(std::span<const std::string> items, ListSink& sink) {
  List record;
  for (const std::string& item : items) {
    if (!publishes(ListKind::kUnavailable) || !ownership_.owns(item)) continue;
    make_unavailable_record(view_, item, record);
    sink.publish({&record, 1});
  }
}

// Trending scores move with every event, so the list is published only when its items or their order change.
void Publisher::publish_trending(bool even_if_same, ListSink& sink) {
  const bool pending = std::exchange(trending_is_pending_, false);
  if (!publishes(ListKind::kTrending)) return;
  std::vector<Pick> picks;
  recommender_.trending(view_.settings.recommend.k, nullptr, *recommender_.borrow_scratch(), picks);
  const bool same = std::ranges::equal(shown_trending_, picks, {}, {}, &Pick::item);
  if (same && !even_if_same && (!pending || picks.empty())) return;
  shown_trending_.resize(picks.size());
  std::ranges::transform(picks, shown_trending_.begin(), &Pick::item);
  if (!ownership_.owns(ListKind::kTrending, kTrendingId)) return;
  List list;
  make_pick_list(view_, ListKind::kTrending, kTrendingId, picks, list);
  sink.publish({&list, 1});
}

// The key is saved now, because the name will be gone by the time that the list would have had its turn.
void Publisher::queue_tombstone(const ListKey& key) {
  if (publishes(key.kind) && !key.id.empty()) pending_tombstones_.push_back(key);
}

void Publisher::forget_user(UserId user) {
  User scratch;
  const std::string& name = view_.cells.peek_user(user, scratch).name;
  for (ScenarioFeed* feed : feeds_) {
    if (feed->is_for() != Scenario::For::kUser) continue;
    if (feed->has_list(user)) queue_tombstone(feed->key_of(name));
    feed->forget(user);
  }
  if (view_.user_neighbors != nullptr && view_.user_neighbors->is_in_topic(user))
    queue_tombstone({ListKind::kUserNeighbors, name});
}

bool Publisher::try_to_forget_item(ItemId item) {
  for (ScenarioFeed* feed : published_feeds_) {
    if (!feed->any_list_holds(item)) continue;
    feed->note_removed(item);
    return false;
  }
  const std::string name(view_.cells.catalog().name(item));
  if (view_.item_neighbors.is_in_topic(item)) queue_tombstone({ListKind::kItemNeighbors, name});
  if (embeddings_.forget(item)) queue_tombstone({ListKind::kEmbeddingNeighbors, name});
  for (ScenarioFeed* feed : feeds_) {
    if (feed->is_for() != Scenario::For::kItem) continue;
    if (feed->has_list(item)) queue_tombstone(feed->key_of(name));
    feed->forget(item);
  }
  return true;
}

void Publisher::begin_sweep() {
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed) feed->begin_sweep();
  }
  sweep_recommendations_ = Budget::kListStepsOfASweep;
  sweep_embeddings_ = publishes(ListKind::kEmbeddingNeighbors) ? Budget::kEmbeddingStepsOfASweep : 0;
}

bool Publisher::sweep_step(const Budget& budget, ListSink& sink) {
  if (trending_is_pending_) publish_trending(false, sink);
  publish_notices(sink);
  bool worked = false;
  for (ScenarioFeed* feed : published_feeds_) {
    if (sweep_recommendations_ == 0 || feed->waiting() == 0) continue;
    feed->publish_in_background(budget.waiting_lists, budget.searched_lists, sink);
    worked = true;
  }
  if (worked) --sweep_recommendations_;
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed && feed->sweep_step(budget, sink)) return true;
  }
  if (sweep_embeddings_ > 0 && embeddings_.waiting() > 0) {
    --sweep_embeddings_;
    embeddings_.publish_waiting(budget.embedding_lists, sink);
    worked = true;
  }
  return worked;
}

void Publisher::settle(const Budget& unlimited, ListSink& sink) {
  publish_notices(sink);
  publish_trending(false, sink);
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    std::int64_t credit = unlimited.neighbor_work;
    if (feed) feed->publish_waiting(credit, unlimited.ranks_large_rows, sink);
  }
  for (ScenarioFeed* feed : published_feeds_) {
    for (; feed->waiting() > 0; gatekeeper_.trim())
      feed->publish_in_background(kListsPerGroup, Budget::for_sweep_step({}).searched_lists, sink);
  }
  if (publishes(ListKind::kEmbeddingNeighbors)) embeddings_.publish_waiting(unlimited.embedding_lists, sink);
}

std::size_t Publisher::waiting() const {
  std::size_t lists =
      pending_tombstones_.size() + static_cast<std::size_t>(trending_is_pending_ || unavailable_are_pending_);
  for (const std::optional<NeighborsFeed>& feed : neighbors_) lists += feed ? feed->neighbors().waiting() : 0;
  for (const ScenarioFeed* feed : published_feeds_) lists += feed->waiting();
  if (publishes(ListKind::kEmbeddingNeighbors)) lists += embeddings_.waiting();
  return lists;
}

void Publisher::republish_all() {
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed) feed->neighbors().republish_all();
  }
  republish_recommendations_and_trending();
  embeddings_.republish_all();
  unavailable_are_pending_ = true;
}

void Publisher::republish_recommendations_and_trending() {
  for (ScenarioFeed* feed : feeds_) feed->republish_all();
  trending_is_pending_ = true;
}

std::size_t Publisher::resident_bytes() const {
  std::size_t bytes = 0;
  for (const ScenarioFeed* feed : feeds_) bytes += feed->resident_bytes();
  return bytes;
}

void Publisher::publish_tombstone(const ListKey& key, ListSink& sink) {
  if (!ownership_.owns(key.kind, key.id)) return;
  List tombstone;
  start_list(view_, key.kind, key.id, tombstone);
  tombstone.scenario = key.scenario;
  sink.publish({&tombstone, 1});
}

void Publisher::republish(std::span<const ListKey> keys, ListSink& sink) {
  std::map<ScenarioFeed*, std::vector<Id>> subjects;
  User scratch;
  for (const ListKey& key : keys) {
    if (!ownership_.owns(key.kind, key.id)) continue;
    if (key.kind == ListKind::kUnavailable && publishes(key.kind)) {
      publish_availability({&key.id, 1}, sink);
      continue;
    }
    if (key.kind == ListKind::kRecommendations || key.kind == ListKind::kScenario) {
      ScenarioFeed* const feed = scenario_feed_of(key);
      const Id subject = feed == nullptr ? kNoId : feed->subject_named(key.id);
      subject == kNoId ? publish_tombstone(key, sink) : subjects[feed].push_back(subject);
      continue;
    }
    const bool of_user = key.kind == ListKind::kUserNeighbors;
    const Id id = key.kind == ListKind::kTrending ? (key.id == kTrendingId ? 0 : kNoId)
                  : of_user                       ? view_.cells.peek_user_id(key.id)
                                                  : view_.cells.catalog().find(key.id);
    if (id == kNoId || !publishes(key.kind) ||
        (of_user && view_.cells.peek_user(id, scratch).history.cell_count() == 0)) {
      publish_tombstone(key, sink);
      continue;
    }
    switch (key.kind) {
      case ListKind::kItemNeighbors:
      case ListKind::kUserNeighbors: feed_of(key.kind)->publish_now(id, sink); break;
      case ListKind::kEmbeddingNeighbors: embeddings_.publish_now(id, sink); break;

      case ListKind::kTrending: publish_trending(true, sink); break;
      default: break;
    }
  }
  publish_notices(sink);
  for (ScenarioFeed* feed : published_feeds_) feed->publish_now(subjects[feed], sink);
  gatekeeper_.trim();
}

}  // namespace freshet
