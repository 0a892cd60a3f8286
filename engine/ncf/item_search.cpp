#include "engine/ncf/item_search.h"

#include <cmath>

namespace freshet::neural {

inline float ItemSearch::nearness(const float* probe, const float* row) const {
  const std::size_t size = model_.shape.bias_at;
  if (metric_ == Metric::kProduct) return dot(probe, row, size) + row[size];
  if (metric_ == Metric::kDistance) return -squared_distance(probe, row, size);
  return dot(probe, row, size) / std::sqrt(dot(row, row, size) + 1e-20F);
}

void ItemSearch::find(const float* probe, std::size_t count, const Ncf::Accept& accept,
                      std::vector<ScoredItem>& out) const {
  out.clear();
  if (count == 0) return;
  for (Slot slot = 0; slot < model_.items.size(); ++slot) {
    const ScoredItem found{model_.items.item_in(slot), nearness(probe, model_.items.row(slot))};
    if ((out.size() == count && !ranks_before(found, out.front())) || !accept(found.item)) continue;
    if (out.size() == count) {
      std::ranges::pop_heap(out, ranks_before);
      out.pop_back();
    }
    out.push_back(found);
    std::ranges::push_heap(out, ranks_before);
  }
  std::ranges::sort(out, ranks_before);
}

}  // namespace freshet::neural
