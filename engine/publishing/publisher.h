#pragma once

#include "engine/models/models.h"
#include "engine/publishing/embeddings_feed.h"
#include "engine/publishing/neighbors_feed.h"
#include "engine/publishing/scenario_feed.h"
#include "engine/store/slots.h"

namespace freshet {

// Spends a Budget on all the kinds of list. It changes no cell and no score. For the owner; most calls are described on
// Engine.
class Publisher {
 public:
  Publisher(Models& models, const Recommender& recommender, Tables& tables, Workers& workers);

  // Before any other call, and after each change of the scenarios. Returns whether one is published no longer.
  bool follow_scenarios();
  // Whether `publish_changes` needs RoundChanges::keeps_items.
  bool needs_changed_items() const;

  void own(const Ownership& ownership);

  // What a round owes at once.
  void publish_changes(const RoundChanges& changes, const Budget& budget, ListSink& sink);
  // The share of the waiting lists that the budget pays for.
  void publish_share(const Budget& budget, ListSink& sink);

  // Before a number is given out again. The tombstones that this leaves go to the next sink.
  void forget_user(UserId user);
  // False, with nothing forgotten, while a user's list still holds the item.
  bool try_to_forget_item(ItemId item);

  void begin_sweep();
  bool sweep_step(const Budget& budget, ListSink& sink);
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

  void owe_tombstone(const ListKey& key);
  ScenarioFeed* scenario_feed_of(const ListKey& key);
  void publish_availability(std::span<const std::string> items, ListSink& sink);
  void publish_tombstone(const ListKey& key, ListSink& sink);

  const View& view_;
  const Recommender& recommender_;
  Ownership ownership_;
  Tables& tables_;
  ScenarioFeed::Workshop workshop_;
  ScenarioFeed recommendations_;
  Slots slots_;
  std::map<std::string, ScenarioFeed> scenarios_;       // By the name of the slot.
  std::vector<ScenarioFeed*> feeds_, published_feeds_;  // The second lacks the recommendations if they are off.
  EmbeddingsFeed embeddings_;
  std::array<std::optional<NeighborsFeed>, 2> neighbors_;  // By axis; empty where nothing reads the lists.
  SingleRecord record_;

  std::array<std::int64_t, 2> credits_{};  // By axis: the `neighbor_work` that was saved up, or overdrawn.
  std::vector<ItemId> shown_trending_;
  bool trending_is_owed_ = false, unavailable_are_owed_ = false;
  // Not stored: they outlast a call only after a rebuild, when a topic is corrected key by key in any case.
  std::vector<ListKey> owed_tombstones_;

  std::size_t sweep_embeddings_ = 0, sweep_recommendations_ = 0;
  std::uint64_t choices_ = 0, hits_ = 0;
};

}  // namespace freshet
