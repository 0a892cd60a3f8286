#include "engine/publishing/embeddings_feed.h"

#include "engine/base/random.h"

namespace freshet {

EmbeddingsFeed::EmbeddingsFeed(const View& view, Ncf* ncf, const Ownership& ownership, Tables& tables,
                               Gatekeeper& gatekeeper, Workers& workers)
    : view_(view),
      ncf_(ncf),
      ownership_(ownership),
      gatekeeper_(gatekeeper),
      workers_(workers),
      shown_(tables, TableTag::kShownEmbeddingLists),
      record_(tables, TableTag::kEmbeddingsFeed, [this](ByteWriter& out) {
        out.put(cursor_);
        out.put(pending_items_);
      }) {
  shown_.load();
  record_.load([this](ByteReader& in) {
    in.get(cursor_);
    in.get(pending_items_);
  });
}

void EmbeddingsFeed::republish_all() {
  for (ItemId item = 0; item < shown_.size(); ++item) {
    // This digest matches neither a list nor the lack of one, so the item is published again in either case.
    if (!shown_[item].empty()) shown_.edit(item).digest = 1;
  }
  note_change();
}

void EmbeddingsFeed::publish_waiting(std::size_t most, ListSink& sink) {
  while (most > 0 && pending_items_ > 0) {
    std::vector<ItemId> items(std::min<std::size_t>({most, pending_items_, kListsPerGroup}));
    for (ItemId& item : items) item = cursor_ = (cursor_ + 1) % static_cast<ItemId>(view_.cells.catalog().size());
    most -= items.size();
    pending_items_ -= static_cast<ItemId>(items.size());
    std::erase_if(items, [this](ItemId item) { return !ownership_.owns(view_.cells.catalog().name(item)); });
    publish(items, false, sink);
  }
}

void EmbeddingsFeed::publish(std::span<const ItemId> items, bool even_if_same, ListSink& sink) {
  const Catalog& catalog = view_.cells.catalog();
  shown_.grow(catalog.size());
  if (ncf_ != nullptr) gatekeeper_.without_readers([this] { ncf_->prepare_retrieval(); });
  std::vector<std::vector<Pick>> picks(items.size());
  std::vector<NcfQuery> scratch(workers_.count());
  const Ncf::Accept eligible = [&](ItemId other) { return catalog.eligible(other); };
  workers_.for_each(items.size(), 4, [&](std::size_t at, std::size_t worker) {
    pick_embedding_neighbors(view_, items[at], view_.settings.neighbors.k, eligible, scratch[worker], picks[at]);
  });
  std::vector<List> lists;
  for (std::size_t at = 0; at < items.size(); ++at) {
    std::uint64_t digest = 0;
    for (const Pick& pick : picks[at]) digest = Random{digest + stable_hash(catalog.name(pick.item))}.next();
    if (digest == shown_[items[at]].digest && !even_if_same) continue;
    shown_.edit(items[at]).digest = digest;
    make_pick_list(view_, ListKind::kEmbeddingNeighbors, catalog.name(items[at]), picks[at], lists.emplace_back());
  }
  sink.publish(lists);
}

}  // namespace freshet
