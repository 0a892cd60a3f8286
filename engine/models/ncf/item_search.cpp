#include "engine/models/ncf/item_search.h"

#include <cmath>

#include "engine/base/prefetch.h"

namespace freshet::neural {
namespace {

// Keeps the best accepted items of those that it is offered, as a heap with the worst on top.
class BestItems {
 public:
  BestItems(const Parameters& model, Metric metric, const float* probe, std::size_t count, const Ncf::Accept& accept,
            std::vector<ScoredItem>& best)
      : rows_(model.items),
        size_(model.shape.bias_at),
        metric_(metric),
        probe_(probe),
        count_(count),
        accept_(accept),
        best_(best) {}

  void clear() {
    best_.clear();
    worst_ = -INFINITY;
  }
  bool is_full() const { return best_.size() == count_; }

  [[gnu::always_inline]] void offer(Slot slot) {
    const float score = nearness(rows_.row(slot));
    if (score >= worst_) admit({rows_.item_in(slot), score});
  }

 private:
  [[gnu::always_inline]] float nearness(const float* row) const {
    if (metric_ == Metric::kProduct) return dot(probe_, row, size_) + row[size_];
    if (metric_ == Metric::kDistance) return -squared_distance(probe_, row, size_);
    return dot(probe_, row, size_) / length_of(row, size_);
  }

  [[gnu::noinline]] void admit(ScoredItem found) {
    if ((is_full() && !ranks_before(found, best_.front())) || !accept_(found.item)) return;
    if (is_full()) {
      std::ranges::pop_heap(best_, ranks_before);
      best_.pop_back();
    }
    best_.push_back(found);
    std::ranges::push_heap(best_, ranks_before);
    if (is_full()) worst_ = best_.front().score;
  }

  const ItemRows& rows_;
  const std::size_t size_;
  const Metric metric_;
  const float* const probe_;
  const std::size_t count_;
  const Ncf::Accept& accept_;
  std::vector<ScoredItem>& best_;
  float worst_ = -INFINITY;
};

// Returns false if the graph cannot fill the list more cheaply than a full scan.
bool search_graph(const ItemRows& rows, const ItemIndex& index, const float* probe, std::size_t count,
                  SearchScratch& scratch, BestItems& best) {
  constexpr std::size_t kSpareCandidates = 85, kScannedRowsPerCandidate = 16;
  for (std::size_t breadth = count + count / 2 + kSpareCandidates; breadth * kScannedRowsPerCandidate <= rows.size();
       breadth *= 4) {
    index.propose(probe, breadth, scratch.point, scratch.candidates);
    best.clear();
    for (ItemId& item : scratch.candidates) {
      item = index.misplaced().contains(item) ? kNoId : rows.slot_of(item);
      if (item != kNoId) prefetch_row(rows.row(item));
    }
    for (auto slot = scratch.candidates.rbegin(); slot != scratch.candidates.rend(); ++slot) {
      if (*slot != kNoId) best.offer(*slot);
    }
    if (best.is_full()) return true;
  }
  return false;
}

}  // namespace

void find_nearest_items(const Parameters& model, const ItemIndex& index, const float* probe, std::size_t count,
                        const Ncf::Accept& accept, SearchScratch& scratch, std::vector<ScoredItem>& out) {
  const ItemRows& rows = model.items;
  BestItems best(model, index.metric(), probe, count, accept, out);
  best.clear();
  if (count == 0) return;
  std::size_t scanned = 0;
  if (index.has_graph() && search_graph(rows, index, probe, count, scratch, best)) {
    const auto offer = [&](ItemId item) {
      if (rows.slot_of(item) == kNoId) return;
      best.offer(rows.slot_of(item));
      ++scanned;
    };
    std::ranges::for_each(index.misplaced(), offer);
    for (ItemId item = index.first_uncovered(); item < rows.item_count(); ++item) offer(item);
  } else {
    best.clear();
    scanned = rows.size();
    vectorised([&best, scanned] {
      for (Slot slot = 0; slot < scanned; ++slot) best.offer(slot);
    });
  }
  index.count_search(scanned);
  std::ranges::sort(out, ranks_before);
}

}  // namespace freshet::neural
