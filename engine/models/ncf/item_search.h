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

// Replaces `out` with the accepted items that are nearest to the probe under the index's metric, best first. If the
// index has a graph, the graph proposes the candidates, but the scores always come from the current embeddings. The
// probe has Shape::gradient_size floats. For the cosine metric, it must have unit length.
void find_nearest_items(const Parameters& model, const ItemIndex& index, const float* probe, std::size_t count,
                        const Ncf::Accept& accept, SearchScratch& scratch, std::vector<ScoredItem>& out);

}  // namespace freshet::neural
