#include "engine/publishing/publisher.h"

namespace freshet {
namespace {

// What one event pays towards waiting neighbour lists, in pairs of cells: an eighth of the cost of publishing one.
constexpr std::int64_t kCreditPerEvent = 256;
// Credit can be saved up to this much, so that a few changes after a lull go out at once.
constexpr std::int64_t kMostCredit = 100'000;
constexpr std::size_t kEventsOfALargeShare = 500;
constexpr std::size_t kListsPerSweepStep = 64, kLooksPerSweepStep = 2048, kReleasesPerStep = 1024;

}  // namespace

Publisher::Publisher(EngineParts& parts)
    : parts_(parts),
      recommendations_(parts),
      embeddings_(parts),
      record_(parts.tables, TableTag::kPublisher, [this](ByteWriter& out) {
        out.put(credits_);
        out.put(trending_is_owed_);
        out.put_all(shown_trending_);
        out.put(unavailable_are_owed_);
      }) {
  if (reads_item_neighbors(parts.settings))
    neighbors_[0].emplace(parts, ListKind::kItemNeighbors, parts.item_neighbors, parts.item_matrix);
  if (parts.user_neighbors)
    neighbors_[1].emplace(parts, ListKind::kUserNeighbors, *parts.user_neighbors, *parts.user_matrix);
  credits_.fill(kMostCredit);
  record_.load([this](ByteReader& in) {
    in.get(credits_);
    in.get(trending_is_owed_);
    in.get_all(shown_trending_);
    in.get(unavailable_are_owed_);
  });
}

bool Publisher::publishes(ListKind kind) const {
  return kind == ListKind::kUnavailable ? !parts_.settings.published_kinds.empty() : parts_.settings.publishes(kind);
}

NeighborsFeed* Publisher::feed_of(ListKind kind) {
  std::optional<NeighborsFeed>& feed = neighbors_[kind == ListKind::kItemNeighbors ? 0 : 1];
  return feed ? &*feed : nullptr;
}

void Publisher::publish_round(std::size_t events, ListSink& sink) {
  RoundChanges& changes = parts_.changes;
  publish_notices(sink);
  std::ranges::sort(changes.availability);
  changes.availability.erase(std::unique(changes.availability.begin(), changes.availability.end()),
                             changes.availability.end());
  publish_availability(changes.availability, sink);
  for (ItemId item : changes.removed_items) recommendations_.note_removed(item);
  if (publishes(ListKind::kRecommendations)) {
    count_hits();
    recommendations_.note_outdated(changes.outdated_users, changes.items_added);
    // Those who only lost cells to expiry or to a deleted item wait their turn, unless that was their last cell.
    std::vector<UserId> users = changes.users_without_cells;
    std::ranges::copy(parts_.cells.acting_users(), std::back_inserter(users));
    parts_.keep_own_users(users);
    recommendations_.publish_round(sort_unique(users), events, sink);
  }
  publish_trending(false, sink);
  let_go_of_users();
  let_go_of_items(kReleasesPerStep + 2 * events);
  publish_notices(sink);

  const bool every_round = parts_.settings.neighbor_pace == NeighborPace::kEveryRound;
  // In a backlog other shards' rows are left to the next sweep, which can do without most of them.
  const bool own_only = !every_round && events > kEventsOfALargeShare;
  for (std::size_t axis = 0; axis < neighbors_.size(); ++axis) {
    credits_[axis] = every_round ? INT64_MAX : credits_[axis] + kCreditPerEvent * static_cast<std::int64_t>(events);
    if (neighbors_[axis]) neighbors_[axis]->publish_waiting(credits_[axis], sink, own_only);
    credits_[axis] = std::min(credits_[axis], kMostCredit);
  }
  if (publishes(ListKind::kEmbeddingNeighbors) && events > 0) {
    embeddings_.note_change();
    constexpr std::uint64_t kEventsPerTurn = 32;
    embeddings_.publish_waiting(every_round ? SIZE_MAX : (parts_.seq % kEventsPerTurn + events) / kEventsPerTurn, sink);
  }
}

void Publisher::count_hits() {
  const std::span<const Example> choices = parts_.changes.new_cells;
  std::array<UserId, kLookAhead> users{};
  for (std::size_t at = 0; at < choices.size(); ++at) {
    if (at % kLookAhead == 0) {
      std::ranges::transform(few_from(choices, at), users.begin(), &Example::user);
      recommendations_.prefetch_lists(users);
    }
    const Example& choice = choices[at];
    const bool hit = recommendations_.has_list(choice.user) ? recommendations_.shows(choice.user, choice.item)
                                                            : std::ranges::count(shown_trending_, choice.item) > 0;
    hits_ += static_cast<std::uint64_t>(hit);
    if (++choices_ % 1024 == 0) parts_.tables.trim();
  }
}

// The records that go before any list.
void Publisher::publish_notices(ListSink& sink) {
  for (const ListKey& key : std::exchange(owed_tombstones_, {})) publish_tombstone(key, sink);
  if (std::exchange(unavailable_are_owed_, false) && publishes(ListKind::kUnavailable))
    publish_availability(parts_.cells.unavailable_items(), sink);
}

void Publisher::publish_availability(std::span<const std::string> items, ListSink& sink) {
  List record;
  for (const std::string& item : items) {
    if (!publishes(ListKind::kUnavailable) || !parts_.ownership.owns(item)) continue;
    make_unavailable_record(parts_, item, record);
    sink.publish({&record, 1});
  }
}

// Its scores move with every event, so it is published when its items or their order change.
void Publisher::publish_trending(bool even_if_same, ListSink& sink) {
  const bool owed = std::exchange(trending_is_owed_, false);
  if (!publishes(ListKind::kTrending)) return;
  std::vector<Pick> picks;
  parts_.recommender->trending(parts_.settings.recommend.k, nullptr, picks);
  const bool same = std::ranges::equal(shown_trending_, picks, {}, {}, &Pick::item);
  if (same && !even_if_same && (!owed || picks.empty())) return;
  shown_trending_.resize(picks.size());
  std::ranges::transform(picks, shown_trending_.begin(), &Pick::item);
  if (!parts_.ownership.owns(ListKind::kTrending, kTrendingId)) return;
  List list;
  make_pick_list(parts_, ListKind::kTrending, kTrendingId, picks, list);
  sink.publish({&list, 1});
}

// A tombstone needs the name, so it cannot wait its turn.
void Publisher::owe_tombstone(ListKind kind, std::string_view id) {
  if (publishes(kind) && !id.empty()) owed_tombstones_.push_back({kind, std::string(id)});
}

void Publisher::let_go_of_users() {
  std::size_t released = 0;
  for (UserId user : parts_.changes.users_without_cells) {
    const std::string& name = parts_.cells.user(user).name;
    if (recommendations_.has_list(user)) owe_tombstone(ListKind::kRecommendations, name);
    if (parts_.user_neighbors && parts_.user_neighbors->forget(user)) owe_tombstone(ListKind::kUserNeighbors, name);
    recommendations_.forget(user);
    parts_.release_user(user);
    if (++released % 1024 == 0) parts_.tables.trim();
  }
}

void Publisher::let_go_of_items(std::size_t most) {
  const Catalog& catalog = parts_.cells.catalog();
  for (auto next = catalog.unused().begin(); next != catalog.unused().end() && most > 0;) {
    const ItemId item = *next++;
    if (publishes(ListKind::kRecommendations) && recommendations_.any_list_holds(item)) {
      recommendations_.note_removed(item);
      continue;
    }
    if (parts_.item_neighbors.forget(item)) owe_tombstone(ListKind::kItemNeighbors, catalog.name(item));
    if (embeddings_.forget(item)) owe_tombstone(ListKind::kEmbeddingNeighbors, catalog.name(item));
    parts_.release_item(item);
    if (--most % 1024 == 0) parts_.tables.trim();
  }
}

void Publisher::begin_sweep() {
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed) feed->begin_sweep();
  }
  // Bounded, so that neighbour lists have their turn again soon, and a trickle of events does not keep a core busy.
  constexpr std::size_t kRecommendationSteps = 128, kEmbeddingSteps = 8;
  sweep_recommendations_ = publishes(ListKind::kRecommendations) ? kRecommendationSteps : 0;
  sweep_embeddings_ = publishes(ListKind::kEmbeddingNeighbors) ? kEmbeddingSteps : 0;
}

bool Publisher::sweep_step(ListSink& sink) {
  if (trending_is_owed_) publish_trending(false, sink);
  const std::size_t unused = parts_.cells.catalog().unused().size();
  let_go_of_items(kReleasesPerStep);
  publish_notices(sink);
  bool worked = parts_.cells.catalog().unused().size() < unused;
  if (sweep_recommendations_ > 0 && recommendations_.waiting() > 0) {
    --sweep_recommendations_;
    recommendations_.publish_waiting(kListsPerSweepStep, kLooksPerSweepStep, sink);
    worked = true;
  }
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed && feed->sweep_step(sink)) return true;
  }
  if (sweep_embeddings_ > 0 && embeddings_.waiting() > 0) {
    --sweep_embeddings_;
    embeddings_.publish_waiting(kListsPerSweepStep, sink);
    worked = true;
  }
  return worked;
}

void Publisher::settle(ListSink& sink) {
  publish_notices(sink);
  publish_trending(false, sink);
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (!feed) continue;
    feed->neighbors().shorten_queue();
    feed->neighbors().update(Neighbors::Refresh::kAll);
    std::int64_t unlimited = INT64_MAX;
    feed->publish_waiting(unlimited, sink);
  }
  while (publishes(ListKind::kRecommendations) && recommendations_.waiting() > 0) {
    recommendations_.publish_waiting(kListsPerGroup, kLooksPerSweepStep, sink);
    parts_.tables.trim();
  }
  let_go_of_items(SIZE_MAX);
  publish_notices(sink);
  if (publishes(ListKind::kEmbeddingNeighbors)) embeddings_.publish_waiting(SIZE_MAX, sink);
}

std::size_t Publisher::waiting() const {
  std::size_t lists = parts_.cells.catalog().unused().size() + owed_tombstones_.size() +
                      static_cast<std::size_t>(trending_is_owed_ || unavailable_are_owed_);
  for (const std::optional<NeighborsFeed>& feed : neighbors_) lists += feed ? feed->neighbors().waiting() : 0;
  if (publishes(ListKind::kRecommendations)) lists += recommendations_.waiting();
  if (publishes(ListKind::kEmbeddingNeighbors)) lists += embeddings_.waiting();
  return lists;
}

void Publisher::republish_all() {
  for (std::optional<NeighborsFeed>& feed : neighbors_) {
    if (feed) feed->neighbors().republish_all();
  }
  recommendations_.republish_all();
  embeddings_.republish_all();
  trending_is_owed_ = unavailable_are_owed_ = true;
}

void Publisher::publish_tombstone(const ListKey& key, ListSink& sink) {
  if (!parts_.ownership.owns(key.kind, key.id)) return;
  List tombstone;
  start_list(parts_, key.kind, key.id, tombstone);
  sink.publish({&tombstone, 1});
}

void Publisher::republish(std::span<const ListKey> keys, ListSink& sink) {
  std::vector<UserId> users;
  for (const ListKey& key : keys) {
    if (!parts_.ownership.owns(key.kind, key.id)) continue;
    parts_.tables.trim();
    if (key.kind == ListKind::kUnavailable && publishes(key.kind)) {
      publish_availability({&key.id, 1}, sink);
      continue;
    }
    const bool of_user = key.kind == ListKind::kUserNeighbors || key.kind == ListKind::kRecommendations;
    const Id id = key.kind == ListKind::kTrending ? (key.id == kTrendingId ? 0 : kNoId)
                  : of_user                       ? parts_.cells.find_user(key.id)
                                                  : parts_.cells.catalog().find(key.id);
    if (id == kNoId || !publishes(key.kind) || (of_user && parts_.cells.user(id).history.cell_count() == 0)) {
      publish_tombstone(key, sink);
      continue;
    }
    switch (key.kind) {
      case ListKind::kItemNeighbors:
      case ListKind::kUserNeighbors: feed_of(key.kind)->publish_now(id, sink); break;
      case ListKind::kEmbeddingNeighbors: embeddings_.publish_now(id, sink); break;
      case ListKind::kRecommendations: users.push_back(id); break;
      case ListKind::kTrending: publish_trending(true, sink); break;
      case ListKind::kUnavailable: break;
    }
  }
  publish_notices(sink);
  recommendations_.publish_now(users, sink);
}

}  // namespace freshet
