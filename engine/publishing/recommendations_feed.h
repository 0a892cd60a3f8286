#pragma once

#include "engine/publishing/list_maker.h"
#include "engine/publishing/refresh_queue.h"

namespace freshet {

// Decides whose recommendations are published when, and remembers which items each published list holds.
// For the owner.
class RecommendationsFeed {
 public:
  // `ncf` is null if it is off.
  RecommendationsFeed(const View& view, const Recommender& recommender, Ncf* ncf, const Ownership& ownership,
                      Tables& tables, Workers& workers);

  // The lists of the users whom the round changed, then a bounded number of others.
  void publish_round(const RoundChanges& changes, std::size_t events, ListSink& sink);
  // Work that must be done before the engine has settled: lists that hold a removed item, and outdated ones.
  // Returns how many of at most `lists` it made, after looking at the lists of at most `looks` users.
  std::size_t publish_waiting(std::size_t lists, std::size_t looks, ListSink& sink);
  std::size_t waiting() const;
  void publish_now(std::span<const UserId> users, ListSink& sink) { publish(users, Send::kAlways, sink); }
  void republish_all();

  // Call these whether or not recommendations are published.
  void note_removed(ItemId item);
  void forget(UserId user);

  void prefetch_lists(std::span<const UserId> few) const;
  bool any_list_holds(ItemId item) const { return item < list_counts_.size() && list_counts_[item].lists > 0; }
  bool has_list(UserId user) { return !shown_.get(user).empty(); }
  bool shows(UserId user, ItemId item) { return std::ranges::count(shown_.get(user).values, item) > 0; }
  std::size_t resident_bytes() const { return idle_.resident_bytes(); }

 private:
  struct Count {
    std::uint32_t lists = 0;

    void write(ByteWriter& out) const { out.put(lists); }
    void read(ByteReader& in) { in.get(lists); }
    bool empty() const { return lists == 0; }
    std::size_t heap_size() const { return 0; }
  };

  // When to publish a list that has the same items, in the same order, as the last one.
  enum class Send { kIfChanged, kUnlessStillEmpty, kAlways };

  void note_outdated(const RoundChanges& changes);
  void publish(std::span<const UserId> users, Send send, ListSink& sink);
  bool remember(UserId user, std::span<const Pick> picks);
  void find_lists_with_removed(std::size_t most, std::size_t looks, std::vector<UserId>& users);

  const View& view_;
  const Recommender& recommender_;
  Ncf* const ncf_;
  const Ownership& ownership_;
  Tables& tables_;
  Workers& workers_;
  CachedTable<UserId, VectorRecord<ItemId>> shown_;
  // An index from items to lists would cost ten writes for every list. These counts cost none of their own, and tell
  // whether a search through the lists is needed, and when it can stop.
  ResidentTable<Count> list_counts_;
  IdSet outdated_, without_list_;
  RefreshQueue idle_;
  SingleRecord record_;
  std::vector<ItemId> removed_;
  UserId search_cursor_ = 0, outdated_cursor_ = 0;

  std::vector<List> lists_;
  std::vector<std::vector<Pick>> picks_;
  std::vector<Pool<Recommender::Scratch>::Lease> scratch_;  // One for each worker.
};

}  // namespace freshet
