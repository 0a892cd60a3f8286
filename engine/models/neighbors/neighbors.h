#pragma once

#include <deque>

#include "engine/base/budget.h"
#include "engine/base/id_marks.h"
#include "engine/base/pool.h"
#include "engine/base/shortlist.h"
#include "engine/base/steps.h"
#include "engine/models/neighbors/row_ranker.h"

namespace freshet {

// Keeps the top-K neighbour lists of all items, or of all users, exact as cells are added and removed.
//
// A pair's score can change only when the cells of one of its two rows change. Such a row is *stale* until it is
// refreshed. A refresh ranks the row again, and sends its new score to every other list that contains it or now should.
// So the list of an unchanged row stays correct without being recomputed.
//
// Readers may make the const calls. The calls that process the queue block readers only while they modify lists, not
// while they sum and rank.
class Neighbors {
 public:
  struct Tags {
    TableTag rows, queue;
  };

  Neighbors(const NeighborSettings& settings, const Matrix& matrix, Tables& tables, Workers& workers, Tags tags,
            bool discard_stored);

  void note(Id link, const Cell& cell, int sign) {
    if (counts_in(settings_.similarity, cell)) changes_.push_back({link, cell.id, cell.value, sign});
  }
  void note_eligibility(Id row) { due_.push_back(row); }

  // Makes room for the matrix's new rows.
  void grow();

  // Applies the noted changes, and refreshes the rows that are due under the budget. Other stale rows stay queued.
  // Readers must stay out until the last step.
  Steps update(const Budget& budget);
  // Applies the noted changes but refreshes no row. Use it when nothing reads the lists.
  Steps update_without_ranking(const Budget& budget);

  // Returns the length of the queue of rows that are stale or wait to be published. The oldest row is first in it.
  std::size_t waiting() const { return waiting_.size(); }
  // Refreshes the queued rows from position `next` on, doing about `work` pairs of cells of work, and moves `next` to
  // the position at which to continue. A large row takes many calls.
  Steps refresh_waiting(std::size_t& next, std::size_t end, std::int64_t work);
  struct Taken {
    std::size_t rows = 0;
    std::vector<Id> to_publish;  // These rows' lists are exact until the next change.
  };
  // Takes up to `most` rows off the queue and refreshes them, until `work` is used up. Unless `ranks_large_rows` is
  // set, it stops at the first large row, and leaves that to `refresh_waiting`.
  Steps take_waiting(std::size_t most, std::int64_t& work, bool ranks_large_rows, Taken& taken);
  // Fills a little more of the cache of dense rows, largest row first, so that the first rounds after a start are fast.
  // `link_size` is the mean number of cells of a link.
  Steps warm_up(std::size_t link_size);
  // Whether `warm_up` has no row left, or has filled the cache.
  bool is_warm() const { return cold_ && cold_->empty() && dense_.growing() == kNoId; }
  void complete_reverse_index();
  // Marks one list as published ahead of its turn in the queue. A stale list is refreshed first.
  Steps take(Id row);
  // Removes a row from every list. The row must have no cells, and its id may then be reused.
  void forget(Id row);
  bool is_in_topic(Id row) const { return rows_[row].status.in_topic != 0; }
  void republish_all();

  // Returns whether no row is stale, so that `top` is current for all rows.
  bool is_exact() const { return stale_rows_ == 0; }
  // Returns the row's list as of its last refresh.
  std::span<const Neighbor> top(Id row, std::size_t most = SIZE_MAX) const {
    const std::span<const Neighbor> entries = rows_[row].list.entries;
    return entries.first(std::min({entries.size(), settings_.k, most}));
  }
  // Computes the row's current neighbours without storing them.
  std::vector<Neighbor> compute(Id row, std::size_t count, const std::function<bool(Id)>& accept) const;
  // Answers a query from the stored list if possible, and otherwise calls `compute`. The stored list is used if no row
  // is stale. A running service also uses it for a row that is too large to compute quickly, and the answer is then as
  // of that row's last refresh.
  std::vector<Neighbor> look_up(Id row, std::size_t count, const std::function<bool(Id)>& accept) const;
  const Matrix& matrix() const { return matrix_; }
  const RowSums& sums(Id row) const { return totals_.sums[row]; }
  void prefetch_row(Id row) const { prefetch_line(&rows_[row].list); }

  // Records that sweeps are running, so live rounds may leave large rows to `refresh_waiting`.
  void note_sweep() { is_swept_ = true; }

  // Dense rows get this share of the spare memory.
  void set_spare_share(double share) { spare_share_ = share; }
  std::size_t resident_bytes() const;

 private:
  struct Row {
    struct Status {
      std::uint32_t changes : 29 = 0;  // Cells changed since the last refresh.
      std::uint32_t stale : 1 = 0;
      std::uint32_t unpublished : 1 = 0;  // The list has changed since it was published.
      std::uint32_t in_topic : 1 = 0;     // The last record published was a list, not a tombstone.
    };
    RowSums sums;
    Status status;
    Shortlist<Neighbor> list;

    void write(ByteWriter& out) const;
    void read(ByteReader& in);
    bool empty() const {
      return sums.n == 0 && list.entries.empty() && (status.stale | status.unpublished | status.in_topic) == 0;
    }
    std::size_t heap_size() const { return heap_bytes(list.entries); }
  };

  void fit_dense_rows();
  void net_changes();
  void set_threshold(Id row, float threshold);
  void count_changes(std::int64_t changed_part);
  bool fits_narrow(Id row) const;
  bool is_slow_to_compute(Id row) const;
  bool takes_many_steps(Id row) const;
  // Returns whether a row is worth caching, given how many pairs of cells it takes to recompute.
  bool is_worth_holding(std::size_t pairs) const { return 2 * pairs >= matrix_.rows(); }
  Steps continue_dense_row(Id row);
  void widen_refresh();
  std::int64_t ranking_cost(Id row) const;
  std::int64_t refresh_cost(Id row) const;
  void enqueue(Id row);
  void mark_stale(Id row);
  Steps refresh(std::vector<Id>& rows);
  void rank_group(std::span<const Id> rows);
  Steps refresh_group(std::span<const Id> rows);
  void adopt(Id row, const RankResult& result);
  void prune_reverse_index(Id row, std::span<const Neighbor> score_updates);
  void send_score_updates(Id row, std::span<const Neighbor> score_updates);
  void update_score(Id row, const Neighbor& entry);
  void add_to_reverse_index(Id row, Id listing_row);
  void build_reverse_index(bool with_stale);
  bool mark_published(Id row);

  const NeighborSettings& settings_;
  const Matrix& matrix_;
  const Tables& tables_;
  Workers& workers_;
  std::size_t capacity_;

  ResidentTable<Row> rows_;
  SingleRecord queue_record_;
  std::deque<Id> waiting_;
  Hundredths least_value_ = 0, greatest_value_ = 0;

  RowTotals totals_;
  // The score that an id needs to enter each list, or infinity while the list is stale.
  std::vector<float> thresholds_;
  std::vector<std::uint8_t> queued_;
  // For each row, the rows whose lists contain it. Some entries may be out of date.
  std::vector<std::vector<Id>> reverse_index_;
  bool reverse_index_complete_ = false;
  std::atomic<bool> is_swept_ = false;
  std::size_t reverse_index_room_ = 0, entry_count_ = 0, stale_rows_ = 0;
  DenseRows dense_;
  std::optional<std::vector<Id>> cold_;  // The rows that `warm_up` has yet to cache, with the largest last.
  double spare_share_ = 1;
  bool caches_sums_ = true;  // As in the budget of the last `update`.

  std::vector<LinkChange> changes_;
  std::vector<Id> due_;
  std::vector<RowRanker> rankers_;  // One for each worker.
  Pool<RowRanker> query_rankers_;
  std::vector<RankResult> results_;
  std::vector<std::optional<DenseSums>> new_dense_;
  IdMarks marks_;
};

}  // namespace freshet
