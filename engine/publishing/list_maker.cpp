#include "engine/publishing/list_maker.h"

#include <boost/unordered/unordered_flat_set.hpp>

namespace freshet {
namespace {

// Neighbours are ranked as single items, but a list shows only the best variant of each product, and no variant of the
// list's own item. This class does that filtering.
class DistinctProducts {
 public:
  DistinctProducts(const Catalog& catalog, ItemId own) : catalog_(catalog), products_{catalog.product_of(own)} {}

  bool is_first(ItemId item) { return products_.insert(catalog_.product_of(item)).second; }

 private:
  const Catalog& catalog_;
  boost::unordered_flat_set<std::uint64_t> products_;
};

}  // namespace

void start_list(const View& view, ListKind kind, std::string_view id, List& list) {
  list.kind = kind;
  list.id = id;
  list.seq = view.seq;
  list.entries.clear();
  list.unavailable = false;
  list.scenario.clear();
  list.made_by.clear();
  list.fields.clear();
}

void make_neighbor_list(const View& view, ListKind kind, const Matrix& matrix, Id row,
                        std::span<const Neighbor> neighbors, List& list) {
  start_list(view, kind, matrix.name(row), list);
  // Filling the entries in place takes less than half the time of copying each one in.
  list.entries.resize(neighbors.size());
  for (ListEntry* entry = list.entries.data(); const Neighbor& neighbor : neighbors) {
    entry->id = matrix.name(neighbor.id);
    entry->score = neighbor.score;
    entry++->support = neighbor.support;
  }
  if (kind != ListKind::kItemNeighbors || !view.cells.catalog().has_variants()) return;
  DistinctProducts products(view.cells.catalog(), row);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < neighbors.size(); ++at) {
    if (products.is_first(neighbors[at].id)) list.entries[kept++] = list.entries[at];
  }
  list.entries.resize(kept);
}

void make_pick_list(const View& view, ListKind kind, std::string_view id, std::span<const Pick> picks, List& list) {
  start_list(view, kind, id, list);
  const Catalog& catalog = view.cells.catalog();
  for (const Pick& pick : picks) {
    ListEntry& entry =
        list.entries.emplace_back(ListEntry{catalog.name(pick.item), pick.score, pick.support, pick.reason});
    for (std::size_t at = 0; at < pick.because.size() && pick.because[at] != kNoId; ++at)
      entry.because[at] = catalog.name(pick.because[at]);
  }
}

void add_fields(const View& view, const Scenario& scenario, std::span<const Pick> picks, List& list) {
  if (scenario.fields.empty()) return;
  for (const Pick& pick : picks) {
    AttributeValues& fields = list.fields.emplace_back();
    for (const std::string& name : scenario.fields) {
      if (std::optional<AttributeValue> value = view.cells.catalog()[pick.item].attribute(name))
        fields[name] = std::move(*value);
    }
  }
}

void make_unavailable_record(const View& view, std::string_view item, List& list) {
  start_list(view, ListKind::kUnavailable, item, list);
  Item scratch;
  list.unavailable = !view.cells.catalog().peek(item, scratch).available();
}

void pick_embedding_neighbors(const View& view, ItemId item, std::size_t count, const Ncf::Accept& accept,
                              NcfQuery& scratch, std::vector<Pick>& picks) {
  picks.clear();
  if (view.ncf == nullptr || view.cells.catalog().totals(item).users == 0) return;
  std::vector<ScoredItem> similar;
  view.ncf->similar_items(item, count, scratch, accept, similar);
  DistinctProducts products(view.cells.catalog(), item);
  for (const ScoredItem& found : similar) {
    if (products.is_first(found.item)) picks.push_back({found.item, found.score});
  }
}

}  // namespace freshet
