#pragma once

#include "engine/models/ncf/item_index.h"
#include "engine/models/ncf/ncf.h"

namespace freshet::neural {

inline bool ranks_before(const ScoredItem& a, const ScoredItem& b) {
  return a.score > b.score || (a.score == b.score && a.item < b.item);
}

struct SearchScratch {
  std::vector<float> point;
  std::vector<ItemId> candidates;
};

// Replaces `out` with the accepted items that are nearest to the probe under the index's metric, best first. Where the
// index has a graph, that proposes the candidates; the scores always come from the rows as they are now.
// The probe has Shape::gradient_size numbers; for a cosine, its length is 1.
void find_nearest_items(const Parameters& model, const ItemIndex& index, const float* probe, std::size_t count,
                        const Ncf::Accept& accept, SearchScratch& scratch, std::vector<ScoredItem>& out);

}  // namespace freshet::neural
