#pragma once

#include "engine/publishing/embeddings_feed.h"
#include "engine/publishing/neighbors_feed.h"
#include "engine/publishing/recommendations_feed.h"

namespace freshet {

// Paces all the kinds of list. The calls are described on Engine.
class Publisher {
 public:
  explicit Publisher(EngineParts& parts);

  // Also lets go of the users and items that are left without cells.
  void publish_round(std::size_t events, ListSink& sink);
  // The same for the users whom a rebuild removed, whose tombstones go to the next sink.
  void let_go_unpublished() { let_go_of_users(); }
  void begin_sweep();
  bool sweep_step(ListSink& sink);
  void settle(ListSink& sink);
  std::size_t waiting() const;
  void republish_all();
  void republish_recommendations() { recommendations_.republish_all(); }
  void republish(std::span<const ListKey> keys, ListSink& sink);

  std::uint64_t choices() const { return choices_; }
  std::uint64_t hits() const { return hits_; }
  std::size_t resident_bytes() const { return recommendations_.resident_bytes(); }

 private:
  bool publishes(ListKind kind) const;
  NeighborsFeed* feed_of(ListKind kind);
  void count_hits();
  void publish_notices(ListSink& sink);
  void publish_trending(bool even_if_same, ListSink& sink);
  void let_go_of_users();
  void let_go_of_items(std::size_t most);
  void owe_tombstone(ListKind kind, std::string_view id);
  void publish_availability(std::span<const std::string> items, ListSink& sink);
  void publish_tombstone(const ListKey& key, ListSink& sink);

  EngineParts& parts_;
  RecommendationsFeed recommendations_;
  EmbeddingsFeed embeddings_;
  std::array<std::optional<NeighborsFeed>, 2> neighbors_;  // By axis; empty where nothing reads the lists.
  SingleRecord record_;

  std::array<std::int64_t, 2> credits_{};
  std::vector<ItemId> shown_trending_;
  bool trending_is_owed_ = false, unavailable_are_owed_ = false;
  // Not stored: they outlast a call only after a rebuild, when a topic is corrected key by key in any case.
  std::vector<ListKey> owed_tombstones_;

  std::size_t sweep_embeddings_ = 0, sweep_recommendations_ = 0;
  std::uint64_t choices_ = 0, hits_ = 0;
};

}  // namespace freshet
