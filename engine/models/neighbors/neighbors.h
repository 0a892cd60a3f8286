#pragma once

#include <deque>

#include "engine/base/budget.h"
#include "engine/base/id_marks.h"
#include "engine/base/pool.h"
#include "engine/base/shortlist.h"
#include "engine/models/neighbors/row_ranker.h"

namespace freshet {

// The top-K lists of one axis, kept exact under signed changes.
//
// A pair's score can change only when the cells of one of its two rows do. Such a row is *stale* until it is
// refreshed, which ranks it anew and sends its new score to every other list that holds it or now should. So a list
// whose own row was never touched is kept right without being scanned. Readers may make the const calls. The calls that
// work off the queue shut them out only while they change lists, and let them in while they add up and rank.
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

  // Takes in what was noted, and ranks the rows that the budget makes due. Other stale rows wait their turn.
  void update(const Budget& budget);
  // For lists that nothing reads.
  void update_without_ranking(const Budget& budget) {
    update(budget.only_notes());
    due_.clear();
  }

  // Rows that are stale or whose lists wait to be published, oldest first.
  std::size_t waiting() const { return waiting_.size(); }
  // Refreshes the waiting rows from place `first` on, for about `work` pairs of cells. Returns the next place. A large
  // row takes many calls.
  std::size_t refresh_waiting(std::size_t first, std::size_t end, std::int64_t work);
  struct Taken {
    std::size_t rows = 0;
    std::vector<Id> to_publish;  // Their lists are exact until the next change.
  };
  // Takes at most `most` rows off the queue while `work` lasts. Without `ranks_large_rows`, a row that is left to
  // `refresh_waiting` ends the work.
  Taken take_waiting(std::size_t most, std::int64_t& work, bool ranks_large_rows);
  // Sums up a little more of the rows that are worth holding, the largest first, so that the rounds after a start need
  // not. False once there is none left, or no room. `link_size` is the mean number of a link's cells.
  bool warm_up(std::size_t link_size);
  void complete_reverse_index();
  // For a list that is published out of turn. Refreshes it if it is stale.
  void take(Id row);
  // For a row without cells whose number is about to be given out again: takes it out of every list.
  void forget(Id row);
  bool is_in_topic(Id row) const { return rows_[row].status.in_topic != 0; }
  void republish_all();

  // Whether every `top` is as of now.
  bool is_exact() const { return stale_rows_ == 0; }
  // As of the last refresh.
  std::span<const Neighbor> top(Id row, std::size_t most = SIZE_MAX) const {
    const std::span<const Neighbor> entries = rows_[row].list.entries;
    return entries.first(std::min({entries.size(), settings_.k, most}));
  }
  // As of now, changing nothing.
  std::vector<Neighbor> compute(Id row, std::size_t count, const std::function<bool(Id)>& accept) const;
  // For a query: from the kept list where that will do, and else as `compute`. It will do if no row is stale. In a
  // running service it also does for a row that is too large to compute at once, and is then as of its last refresh.
  std::vector<Neighbor> look_up(Id row, std::size_t count, const std::function<bool(Id)>& accept) const;
  const Matrix& matrix() const { return matrix_; }
  const RowSums& sums(Id row) const { return totals_.sums[row]; }
  void prefetch_row(Id row) const { prefetch_line(&rows_[row].list); }

  // There are sweeps, so live rounds may leave large rows to `refresh_waiting`.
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
      std::uint32_t in_topic : 1 = 0;     // What was published last was no tombstone.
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
  void work_off(const Budget& budget);
  void net_changes();
  void set_threshold(Id row, float threshold);
  void count_changes(std::int64_t changed_part);
  bool fits_narrow(Id row) const;
  bool is_slow_to_compute(Id row) const;
  bool takes_many_steps(Id row) const;
  // For a row that takes so many pairs of cells to recompute.
  bool is_worth_holding(std::size_t pairs) const { return 2 * pairs >= matrix_.rows(); }
  bool sum_up_some(Id row);
  void widen_refresh();
  std::int64_t ranking_cost(Id row) const;
  std::int64_t refresh_cost(Id row) const;
  void enqueue(Id row);
  void mark_stale(Id row);
  void refresh(std::vector<Id>& rows);
  void refresh_in_groups(std::vector<Id>& rows);
  void refresh_group(std::span<const Id> rows);
  void adopt(Id row, const RankResult& result);
  void send_score_updates(Id row, std::span<const Neighbor> score_updates);
  void update_score(Id row, const Neighbor& entry);
  void add_to_reverse_index(Id row, Id listing_row);
  void build_reverse_index(bool with_stale);
  bool mark_published(Id row);

  const NeighborSettings& settings_;
  const Matrix& matrix_;
  Tables& tables_;
  Workers& workers_;
  std::size_t capacity_;

  ResidentTable<Row> rows_;
  SingleRecord queue_record_;
  std::deque<Id> waiting_;
  Hundredths least_value_ = 0, greatest_value_ = 0;

  RowTotals totals_;
  std::vector<float> thresholds_;  // The floor of each list, or infinity while it is stale.
  std::vector<std::uint8_t> queued_;
  // For each row, the lists that hold it, and some that no longer do.
  std::vector<std::vector<Id>> reverse_index_;
  bool reverse_index_complete_ = false;
  std::atomic<bool> is_swept_ = false;
  std::size_t reverse_index_room_ = 0, entry_count_ = 0, stale_rows_ = 0;
  DenseRows dense_;
  std::optional<std::vector<Id>> cold_;  // What `warm_up` has left, the largest last.
  double spare_share_ = 1;

  std::vector<LinkChange> changes_;
  std::vector<Id> due_;
  std::vector<RowRanker> rankers_;  // One for each worker.
  Pool<RowRanker> query_rankers_;
  std::vector<RankResult> results_;
  std::vector<std::optional<DenseSums>> new_dense_;
  IdMarks marks_;
};

}  // namespace freshet
