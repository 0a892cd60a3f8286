#pragma once

#include "engine/publishing/list_maker.h"

namespace freshet {

// Publishes `embedding_neighbors`. Training moves every vector a little, so the items take turns, and a list is
// published when its items have changed. For the owner.
class EmbeddingsFeed {
 public:
  // `ncf` is null if it is off.
  EmbeddingsFeed(const View& view, Ncf* ncf, const Ownership& ownership, Tables& tables, Workers& workers);

  // Every item is owed another turn.
  void note_change() { turns_owed_ = static_cast<ItemId>(view_.cells.catalog().size()); }
  void republish_all();
  // For an item whose number is about to be given out again. Returns whether its list is owed a tombstone.
  bool forget(ItemId item) { return item < shown_.size() && std::exchange(shown_.edit(item).digest, 0) != 0; }
  std::size_t waiting() const { return turns_owed_; }
  void publish_waiting(std::size_t most, ListSink& sink);
  void publish_now(ItemId item, ListSink& sink) { publish({&item, 1}, true, sink); }

 private:
  struct Shown {
    std::uint64_t digest = 0;  // Of the items in the published list; 0 for none.

    void write(ByteWriter& out) const { out.put(digest); }
    void read(ByteReader& in) { in.get(digest); }
    bool empty() const { return digest == 0; }
    std::size_t heap_size() const { return 0; }
  };

  void publish(std::span<const ItemId> items, bool even_if_same, ListSink& sink);

  const View& view_;
  Ncf* const ncf_;
  const Ownership& ownership_;
  Workers& workers_;
  ResidentTable<Shown> shown_;
  SingleRecord record_;
  ItemId cursor_ = 0, turns_owed_ = 0;
};

}  // namespace freshet
