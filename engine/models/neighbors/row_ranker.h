#pragma once

#include "engine/base/id_marks.h"
#include "engine/models/neighbors/dense_rows.h"

namespace freshet {

// Every row's own sums, with copies laid out for vector scans.
struct RowTotals {
  std::vector<RowSums> sums;
  std::vector<float> sizes, norms;
  std::vector<std::uint64_t> name_starts;  // Eight bytes, which order as the names do and settle most ties.

  void grow(std::size_t rows);
  void set(Id row, const RowSums& row_sums, const Matrix& matrix);
};

RowTotals count_rows(const Matrix& matrix, std::size_t links, Similarity similarity);

struct RankRequest {
  Id row = 0;
  std::size_t count = 0;
  const DenseSums* dense = nullptr;                 // Without it, the sums are recomputed from the cells.
  float likely_cutoff = 0;                          // A score that `count` ids probably reach. It only saves time.
  const std::function<bool(Id)>* accept = nullptr;  // A further test, beside eligibility.
  // For telling other lists about this row: the score that each needs to hear of, and those that hold the row.
  // A threshold of infinity means that the list wants nothing.
  const float* thresholds = nullptr;
  std::span<const Id> listing_rows;
  bool narrow = false;                  // Whether 32 bits hold the sums.
  std::span<const std::byte> upcoming;  // The dense sums that are ranked next, as a hint.
};

struct RankResult {
  std::vector<Neighbor> best;
  // This row's score with each id whose list should hear of it; 0 where it is no candidate. Sorted by id.
  std::vector<Neighbor> score_updates;
};

// Finds one row's best neighbours. Each thread has its own.
class RowRanker {
 public:
  RowRanker(const NeighborSettings& settings, const Matrix& matrix, const RowTotals& totals)
      : settings_(settings), matrix_(matrix), totals_(totals) {}

  void rank(const RankRequest& request, RankResult& result);

  // Of the last row that was recomputed: how many pairs of cells that took, and its sums.
  std::size_t pairs_visited() const { return pairs_visited_; }
  DenseSums copy_sums() const { return narrow_ ? DenseSums(narrow_sums_) : DenseSums(wide_sums_); }

  std::size_t scratch_bytes() const {
    return heap_bytes(narrow_sums_) + heap_bytes(wide_sums_) + heap_bytes(touched_) + heap_bytes(supported_);
  }

 private:
  template <class Kernel, class Int>
  std::span<const Id> recompute(Id row, std::vector<Int>& sums);
  template <class Kernel, class Int>
  class Scan;

  const NeighborSettings& settings_;
  const Matrix& matrix_;
  const RowTotals& totals_;
  CellScratch cell_scratch_;
  // A sparse row: all 0 but for the ids in the first `touched_count_` places of `touched_`.
  std::vector<std::int32_t> narrow_sums_;
  std::vector<std::int64_t> wide_sums_;
  bool narrow_ = false;
  std::vector<Id> touched_, supported_;
  IdMarks updated_;
  std::size_t touched_count_ = 0, pairs_visited_ = 0;
};

}  // namespace freshet
