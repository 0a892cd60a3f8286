#include "engine/models/neighbors/row_ranker.h"

#include <boost/endian/conversion.hpp>

#include "engine/base/interruption.h"
#include "engine/base/lanes.h"
#include "engine/base/wide.h"
#include "engine/models/neighbors/kernels.h"

namespace freshet {
namespace {

// If too few ids reach the guessed cutoff, the scan is repeated with this fraction of it, and then with no cutoff.
constexpr float kSecondGuess = 0.8F;
// This margin ensures that rounding in the estimate never rejects an id whose exact score is high enough.
constexpr float kEstimateMargin = 1.0001F;
// The candidates are cut back to the best whenever there are this many for each place in the list.
constexpr std::size_t kCandidatesPerPlace = 3;

// Packs 64 bytes, each 0 or 1, into 64 bits.
std::uint64_t bits_of(const std::uint8_t* bytes) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += 8)
    bits |= boost::endian::load_little_u64(bytes + at) * 0x0102040810204080 >> 56 << at;
  return bits;
}

// A comparison sort would mispredict half of its branches. Ranking each entry by counting the greater scores needs no
// branches, and leaves only the ties to sort.
template <class Order>
void sort_best(std::vector<Neighbor>& neighbors, std::size_t count, const Order& order) {
  constexpr std::size_t kMostCounted = 192;
  const std::size_t size = neighbors.size();
  if (size > kMostCounted) return std::sort(neighbors.begin(), neighbors.end(), order);
  std::array<float, kMostCounted> scores{};
  std::array<std::int32_t, kMostCounted> greater;
  std::ranges::transform(neighbors, scores.begin(), &Neighbor::score);
  vectorised([&] {
    for (std::size_t first = 0; first < size; first += kLanes) {
      const Lanes own = lanes(&scores[first]);
      decltype(own > 0) counts = {};
      for (const float score : std::span(scores).first(size)) counts -= score > own;
      std::memcpy(&greater[first], &counts, sizeof counts);
    }
  });
  std::array<std::uint8_t, kMostCounted> tied{};
  std::array<Neighbor, kMostCounted> unsorted;
  std::ranges::copy(neighbors, unsorted.begin());
  for (std::size_t at = 0; at < size; ++at) neighbors[greater[at] + tied[greater[at]]++] = unsorted[at];
  for (std::size_t first = 0; first < std::min(size, count); first += tied[first]) {
    if (tied[first] > 1) std::sort(neighbors.begin() + first, neighbors.begin() + first + tied[first], order);
  }
}

}  // namespace

void RowTotals::grow(std::size_t rows) {
  sums.resize(rows);
  sizes.resize(rows);
  norms.resize(rows);
  name_starts.resize(rows);
}

void RowTotals::set(Id row, const RowSums& row_sums, const Matrix& matrix) {
  if (sizes[row] == 0) {
    std::array<unsigned char, 8> start{};
    std::ranges::copy(matrix.name(row).substr(0, start.size()), start.begin());
    name_starts[row] = boost::endian::load_big_u64(start.data());
  }
  sums[row] = row_sums;
  sizes[row] = static_cast<float>(row_sums.n);
  norms[row] = std::sqrt(static_cast<float>(row_sums.squares));
}

RowTotals count_rows(const Matrix& matrix, std::size_t links, Similarity similarity) {
  RowTotals totals;
  totals.grow(matrix.rows());
  CellScratch scratch;
  for (Id link = 0; link < links; ++link) {
    const std::span<const Cell> cells = matrix.cells_of(link, scratch);
    Interruption::poll(cells.size());
    for (const Cell& cell : cells) {
      if (counts_in(similarity, cell)) totals.sums[cell.id].add(cell.value, +1);
    }
  }
  for (Id row = 0; row < matrix.rows(); ++row) totals.set(row, totals.sums[row], matrix);
  return totals;
}

// One pass over a row. A cheap estimate rules out most ids; the rest get their exact score.
template <class Kernel, class Int>
class RowRanker::Scan {
 public:
  Scan(RowRanker& ranker, const RankRequest& request, const std::vector<Int>& sums, RankResult& result)
      : ranker_(ranker),
        request_(request),
        sums_(sums.data()),
        length_(std::min(sums.size() / Kernel::kSums, ranker.totals_.sums.size())),
        result_(result),
        // An ineligible row can enter no list, so only the lists that already contain it need an update.
        thresholds_(ranker.matrix_.eligible(request.row) ? request.thresholds : nullptr) {
    cutoff_ = request.likely_cutoff;
  }

  // Scans the given ids, or the whole row if none are given.
  void run(std::optional<std::span<const Id>> ids) {
    for (;;) {
      result_.best.clear();
      result_.score_updates.clear();
      worst_.reset();
      ids ? over(*ids) : over_all();
      if (result_.best.size() >= request_.count || cutoff_ == 0) return finish();
      cutoff_ = cutoff_ == request_.likely_cutoff ? kSecondGuess * cutoff_ : 0;
    }
  }

 private:
  void over(std::span<const Id> ids) {
    const Filter filter = make_filter();
    for (Id id : ids) {
      if (filter.passes(id, thresholds_ == nullptr ? cutoff_ : std::min(cutoff_, thresholds_[id])) != 0) consider(id);
    }
  }

  void over_all() {
    constexpr std::size_t kBlock = 256;
    const Filter filter = make_filter();
    const float* const thresholds = thresholds_;
    for (std::size_t first = 0; first < length_; first += kBlock) {
      const std::size_t size = std::min(kBlock, length_ - first);
      const float cutoff = cutoff_;
      // Prefetch the next row while this one is scanned.
      if (const std::size_t bytes = first * sizeof(Int) * Kernel::kSums; bytes < request_.upcoming.size())
        prefetch_all(request_.upcoming.subspan(
            bytes, std::min(size * sizeof(Int) * Kernel::kSums, request_.upcoming.size() - bytes)));
      std::array<std::uint8_t, kBlock> passed;
      if (size < kBlock) passed.fill(0);
      with_wide([=, marks = passed.data()](const auto&) { filter.mark(first, size, thresholds, cutoff, marks); });
      for (std::size_t group = 0; group < size; group += 64) {
        for (std::uint64_t bits = bits_of(&passed[group]); bits != 0; bits &= bits - 1)
          consider(static_cast<Id>(first + group + std::countr_zero(bits)));
      }
    }
  }

  // The filter holds copies of what it needs, so that the compiler can see that the scan does not modify them.
  struct Filter {
    const Int* sums;
    const float *sizes, *norms;
    RowScale own;
    float shrink, min_support;

    // Returns whether the score may reach the threshold. It has no branches, so that it vectorises.
    int passes(std::size_t id, float threshold) const {
      const Int* pair = sums + id * Kernel::kSums;
      const auto support = static_cast<float>(pair[0]);
      const Fraction estimate = Kernel::estimate(pair, own, {sizes[id], norms[id]});
      const int reaches = estimate.above * support * kEstimateMargin >= threshold * estimate.below * (support + shrink);
      return reaches & static_cast<int>(support >= min_support) & static_cast<int>(estimate.above > 0);
    }

    void mark(std::size_t first, std::size_t size, const float* thresholds, float cutoff,
              std::uint8_t* __restrict passed) const {
      if (thresholds == nullptr) {
        for (std::size_t at = 0; at < size; ++at) passed[at] = passes(first + at, cutoff);
      } else {
        for (std::size_t at = 0; at < size; ++at)
          passed[at] = passes(first + at, std::min(+thresholds[first + at], +cutoff));
      }
    }
  };

  Filter make_filter() const {
    const RowTotals& totals = ranker_.totals_;
    return {sums_,
            totals.sizes.data(),
            totals.norms.data(),
            {totals.sizes[request_.row], totals.norms[request_.row]},
            static_cast<float>(ranker_.settings_.shrink),
            static_cast<float>(ranker_.settings_.min_support)};
  }

  bool accepts(Id id) const {
    return ranker_.matrix_.eligible(id) && (request_.accept == nullptr || (*request_.accept)(id));
  }

  Neighbor exact(Id id) const {
    const Int* pair = sums_ + id * Kernel::kSums;
    if (id >= length_ || id == request_.row || pair[0] < static_cast<Int>(ranker_.settings_.min_support)) return {id};
    const std::vector<RowSums>& totals = ranker_.totals_.sums;
    const double score =
        score_of(Kernel::kSimilarity, Kernel::expand(pair), totals[request_.row], totals[id], ranker_.settings_.shrink);
    return {id, static_cast<float>(std::max(score, 0.0)), static_cast<std::uint32_t>(pair[0])};
  }

  void consider(Id id) {
    const Neighbor neighbor = exact(id);
    if (neighbor.score <= 0) return;
    if (thresholds_ != nullptr && neighbor.score >= thresholds_[id]) result_.score_updates.push_back(neighbor);
    if (neighbor.score < cutoff_ || (worst_ && order()(*worst_, neighbor)) || !accepts(id)) return;
    result_.best.push_back(neighbor);
    if (result_.best.size() < kCandidatesPerPlace * request_.count) return;
    keep_best();
    cutoff_ = worst_.emplace(result_.best.back()).score;
  }

  auto order() const {
    return [&matrix = ranker_.matrix_, starts = ranker_.totals_.name_starts.data()](const Neighbor& left,
                                                                                    const Neighbor& right) {
      const bool ties = left.score == right.score && left.support == right.support;
      return ties && starts[left.id] != starts[right.id] ? starts[left.id] < starts[right.id]
                                                         : matrix.better(left, right);
    };
  }

  // Sorts the candidates, and keeps the best `count`.
  void keep_best() {
    sort_best(result_.best, request_.count, order());
    result_.best.resize(std::min(result_.best.size(), request_.count));
  }

  void finish() {
    keep_best();
    if (request_.thresholds == nullptr) return;
    // Add the lists that contain the row but that the scan did not find. Sort the two parts separately: a best seller
    // is in most lists, and the scan has found nearly all of those in order.
    std::vector<Neighbor>& score_updates = result_.score_updates;
    ranker_.updated_.assign(ranker_.totals_.sums.size(), score_updates, &Neighbor::id);
    const std::size_t found = score_updates.size();
    for (Id listing_row : request_.listing_rows) {
      if (request_.thresholds[listing_row] != INFINITY && ranker_.updated_.insert(listing_row))
        score_updates.push_back(thresholds_ == nullptr ? Neighbor{listing_row} : exact(listing_row));
    }
    const auto by_id = [](const Neighbor& left, const Neighbor& right) { return left.id < right.id; };
    const auto others = score_updates.begin() + found;
    boost::sort::pdqsort_branchless(score_updates.begin(), others, by_id);
    boost::sort::pdqsort_branchless(others, score_updates.end(), by_id);
    std::inplace_merge(score_updates.begin(), others, score_updates.end(), by_id);
  }

  RowRanker& ranker_;
  const RankRequest& request_;
  const Int* sums_;
  std::size_t length_;
  RankResult& result_;
  const float* thresholds_;
  float cutoff_ = 0;               // Ids with a lower score are skipped.
  std::optional<Neighbor> worst_;  // Many ids can tie at the cutoff. Those that rank after this one are skipped too.
};

// Returns the ids that have enough support.
template <class Kernel, class Int>
std::span<const Id> RowRanker::recompute(Id row, std::vector<Int>& sums) {
  sums.resize(matrix_.rows() * Kernel::kSums);
  touched_.resize(matrix_.rows() + 1);
  supported_.resize(matrix_.rows() + 1);
  touched_count_ = pairs_visited_ = 0;
  if (totals_.sums[row].n == 0) return {};
  matrix_.for_each_link(row, cell_scratch_, [this, row, &sums](std::span<const Cell> cells) {
    Interruption::poll(kWorkToFetchAUser + cells.size());
    const auto own = std::ranges::find(cells, row, &Cell::id);
    if (own == cells.end() || !counts_in(Kernel::kSimilarity, *own)) return;
    const Hundredths value = own->value;
    Int* const first = sums.data();
    Id* next_touched = touched_.data() + touched_count_;
    for (const Cell cell : cells) {
      if (!counts_in(Kernel::kSimilarity, cell)) continue;
      Int* const pair = first + cell.id * Kernel::kSums;
      *next_touched = cell.id;
      next_touched += static_cast<int>(pair[0] == 0);
      add_pair<Kernel, +1>(value, cell.value, pair);
    }
    touched_count_ = next_touched - touched_.data();
    pairs_visited_ += cells.size();
  });
  const auto min_support = static_cast<Int>(settings_.min_support);
  Id* next = supported_.data();
  for (const Id id : std::span(touched_.data(), touched_count_)) {
    *next = id;
    next += static_cast<int>(sums[id * Kernel::kSums] >= min_support);
  }
  return {supported_.data(), next};
}

void RowRanker::rank(const RankRequest& request, RankResult& result) {
  with_kernel(settings_.similarity, [&]<class Kernel>(Kernel) {
    const auto scan = [&]<class Int>(const std::vector<Int>& sums, std::optional<std::span<const Id>> ids) {
      Scan<Kernel, Int>(*this, request, sums, result).run(ids);
    };
    if (request.dense != nullptr)
      return std::visit([&](const auto& sums) { scan(sums, std::nullopt); }, *request.dense);
    const auto clear = [this](auto& sums) {
      for (Id id : std::span(touched_.data(), touched_count_)) std::fill_n(&sums[id * Kernel::kSums], Kernel::kSums, 0);
    };
    std::exchange(narrow_, request.narrow) ? clear(narrow_sums_) : clear(wide_sums_);
    narrow_ ? scan(narrow_sums_, recompute<Kernel>(request.row, narrow_sums_))
            : scan(wide_sums_, recompute<Kernel>(request.row, wide_sums_));
  });
}

}  // namespace freshet
