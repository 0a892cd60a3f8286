#pragma once

#include "engine/base/id_marks.h"
#include "engine/models/neighbors/dense_rows.h"

namespace freshet {

// Every row's own sums, with copies laid out for vector scans.
struct RowTotals {
  std::vector<RowSums> sums;
  std::vector<float> sizes, norms;
  std::vector<std::uint64_t> name_starts;  // The first eight bytes of each name, as an integer. They break most ties.

  void grow(std::size_t rows);
  void set(Id row, const RowSums& row_sums, const Matrix& matrix);
};

RowTotals count_rows(const Matrix& matrix, std::size_t links, Similarity similarity);

struct RankRequest {
  Id row = 0;
  std::size_t count = 0;
  const DenseSums* dense = nullptr;  // If null, the sums are recomputed from the cells.
  float likely_cutoff = 0;           // A score that `count` ids probably reach. It affects only the speed.
  const std::function<bool(Id)>* accept = nullptr;  // An optional filter, on top of eligibility.
  // These two are for computing score updates. `thresholds` gives the score at which this row would enter each other
  // list, or infinity if that list takes no updates. `listing_rows` are the rows whose lists already contain this row.
  const float* thresholds = nullptr;
  std::span<const Id> listing_rows;
  bool narrow = false;                  // Whether the sums fit in 32 bits.
  std::span<const std::byte> upcoming;  // The dense sums of the next row to be ranked, for prefetching.
};

struct RankResult {
  std::vector<Neighbor> best;
  // This row's score with each row whose list must be updated, sorted by id. A score of 0 removes it from that list.
  std::vector<Neighbor> score_updates;
};

// Finds one row's best neighbours. Each thread has its own.
class RowRanker {
 public:
  RowRanker(const NeighborSettings& settings, const Matrix& matrix, const RowTotals& totals)
      : settings_(settings), matrix_(matrix), totals_(totals) {}

  void rank(const RankRequest& request, RankResult& result);

  // These describe the last row that was recomputed: how many pairs of cells it took, and its sums.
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
  // A sparse accumulator. Its sums are 0 except for the first `touched_count_` ids in `touched_`.
  std::vector<std::int32_t> narrow_sums_;
  std::vector<std::int64_t> wide_sums_;
  bool narrow_ = false;
  std::vector<Id> touched_, supported_;
  IdMarks updated_;
  std::size_t touched_count_ = 0, pairs_visited_ = 0;
};

}  // namespace freshet
