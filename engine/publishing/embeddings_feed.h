#pragma once

#include "engine/publishing/list_maker.h"

namespace freshet {

// Publishes `embedding_neighbors`. Training moves every vector a little, so the feed recomputes the items' lists
// round-robin, and publishes those whose items have changed. Only the owner thread may use it.
class EmbeddingsFeed {
 public:
  // `ncf` is null if NCF is off.
  EmbeddingsFeed(const View& view, Ncf* ncf, const Ownership& ownership, Tables& tables, Gatekeeper& gatekeeper,
                 Workers& workers);

  // Makes every item's list due to be recomputed.
  void note_change() { pending_items_ = static_cast<ItemId>(view_.cells.catalog().size()); }
  void republish_all();
  // Call it before the item's id is reused. Returns whether its published list needs a tombstone.
  bool forget(ItemId item) { return item < shown_.size() && std::exchange(shown_.edit(item).digest, 0) != 0; }
  std::size_t waiting() const { return pending_items_; }
  void publish_waiting(std::size_t most, ListSink& sink);
  void publish_now(ItemId item, ListSink& sink) { publish({&item, 1}, true, sink); }

 private:
  struct Shown {
    std::uint64_t digest = 0;  // A hash of the items in the published list, or 0 if none is published.

    void write(ByteWriter& out) const { out.put(digest); }
    void read(ByteReader& in) { in.get(digest); }
    bool empty() const { return digest == 0; }
    std::size_t heap_size() const { return 0; }
  };

  void publish(std::span<const ItemId> items, bool even_if_same, ListSink& sink);

  const View& view_;
  Ncf* const ncf_;
  const Ownership& ownership_;
  Gatekeeper& gatekeeper_;
  Workers& workers_;
  ResidentTable<Shown> shown_;
  SingleRecord record_;
  ItemId cursor_ = 0, pending_items_ = 0;
};

}  // namespace freshet
