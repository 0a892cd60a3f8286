#pragma once

#include "engine/models/models.h"
#include "engine/publishing/embeddings_feed.h"
#include "engine/publishing/neighbors_feed.h"
#include "engine/publishing/scenario_feed.h"
#include "engine/store/slots.h"

namespace freshet {

// Publishes every kind of list, within a Budget. It changes no cell and no score. Only the owner thread may use it.
// Most methods are documented on Engine.
class Publisher {
 public:
  Publisher(Models& models, const Recommender& recommender, Tables& tables, Gatekeeper& gatekeeper, Workers& workers);

  // Call it first, and after each change of the scenarios. Returns whether some scenario is no longer published.
  bool follow_scenarios();
  // Whether `publish_changes` needs RoundChanges::keeps_items.
  bool needs_changed_items() const;

  void own(const Ownership& ownership);

  // Publishes the lists that a round must update at once.
  void publish_changes(const RoundChanges& changes, const Budget& budget, ListSink& sink);
  // Publishes as many of the waiting lists as the budget allows.
  void publish_share(const Budget& budget, ListSink& sink);

  // Call these two before an id is reused. Any tombstones that they queue are sent by the next call that has a sink.
  void forget_user(UserId user);
  // Returns false, and forgets nothing, while a published list still contains the item.
  bool try_to_forget_item(ItemId item);

  void begin_sweep();
  bool sweep_step(const Budget& budget, ListSink& sink);
  // The neighbours must have been ranked.
  void settle(const Budget& unlimited, ListSink& sink);
  std::size_t waiting() const;
  void republish_all();
  void republish_recommendations_and_trending();
  void republish(std::span<const ListKey> keys, ListSink& sink);

  std::uint64_t choices() const { return choices_; }
  std::uint64_t hits() const { return hits_; }
  std::size_t resident_bytes() const;

 private:
  bool publishes(ListKind kind) const;
  NeighborsFeed* feed_of(ListKind kind);
  void count_hits(const RoundChanges& changes);
  void publish_notices(ListSink& sink);
  void publish_trending(bool even_if_same, ListSink& sink);

  void queue_tombstone(const ListKey& key);
  ScenarioFeed* scenario_feed_of(const ListKey& key);
  void publish_availability(std::span<const std::string> items, ListSink& sink);
  void publish_tombstone(const ListKey& key, ListSink& sink);

  const View& view_;
  const Recommender& recommender_;
  Ownership ownership_;
  Gatekeeper& gatekeeper_;
  ScenarioFeed::Workspace workspace_;
  ScenarioFeed recommendations_;
  Slots slots_;
  std::map<std::string, ScenarioFeed> scenarios_;  // Keyed by the name of the slot.
  // `published_feeds_` leaves out the recommendations if they are not published.
  std::vector<ScenarioFeed*> feeds_, published_feeds_;
  EmbeddingsFeed embeddings_;
  // For items and for users. A feed is absent if nothing reads its lists.
  std::array<std::optional<NeighborsFeed>, 2> neighbors_;
  SingleRecord record_;

  std::array<std::int64_t, 2> credits_{};  // For items and for users: the `neighbor_work` saved up, or overdrawn.
  std::vector<ItemId> shown_trending_;
  bool trending_is_pending_ = false, unavailable_are_pending_ = false;
  // These are not stored. They stay queued between two calls of the engine only after a rebuild, and then the topic is
  // corrected key by key anyway.
  std::vector<ListKey> pending_tombstones_;

  std::size_t sweep_embeddings_ = 0, sweep_recommendations_ = 0;
  std::uint64_t choices_ = 0, hits_ = 0;
};

}  // namespace freshet
