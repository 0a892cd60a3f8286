#pragma once

#include "engine/ncf/model.h"
#include "engine/ncf/ncf.h"

namespace freshet::neural {

// How near a probe is to an item's row: their product, with the bias; minus their squared distance; or their cosine.
enum class Metric : std::uint8_t { kProduct, kDistance, kCosine };

inline bool ranks_before(const ScoredItem& a, const ScoredItem& b) {
  return a.score > b.score || (a.score == b.score && a.item < b.item);
}

// Finds the items nearest to a probe.
class ItemSearch {
 public:
  ItemSearch(const Model& model, Metric metric) : model_(model), metric_(metric) {}

  void prepare() {}
  // The probe has Shape::gradient_size numbers; for kCosine, its length is 1. Best first.
  void find(const float* probe, std::size_t count, const Ncf::Accept& accept, std::vector<ScoredItem>& out) const;

 private:
  float nearness(const float* probe, const float* row) const;

  const Model& model_;
  const Metric metric_;
};

}  // namespace freshet::neural
