#pragma once

#include <set>
#include <variant>

#include "engine/base/workers.h"
#include "engine/models/neighbors/matrix.h"

namespace freshet {

// One row's sums with every other row, those of a pair side by side. 32 bits where the row's size proves them enough.
using DenseSums = std::variant<std::vector<std::int32_t>, std::vector<std::int64_t>>;

// A cache of the rows that are more expensive to recompute than to keep up to date. What it holds changes no result.
class DenseRows {
 public:
  DenseRows(Similarity similarity, const Matrix& matrix, Workers& workers);

  // Queues the changes of one round, sorted by link, as additions grouped by row. The last group is left for
  // `bring_up_to_date`, so that a row can be scanned while it is still in the processor's cache. A few changes are
  // added at once.
  void queue(std::span<const LinkChange> changes);
  // For any worker, one at a time for each row. Nothing if the row is not held.
  const DenseSums* bring_up_to_date(Id row);
  void apply_queued();
  // Only while nothing is queued. The row may be shorter than the matrix: the missing sums are 0.
  const DenseSums* find(Id row) const {
    return has_slot(row) && row != growing_ ? &slots_[slot_of_[row]].sums : nullptr;
  }

  // For prefetching, by the worker that is about to bring the row up to date.
  std::span<const std::byte> bytes_of(Id row) const {
    if (find(row) == nullptr) return {};
    return std::visit([](const auto& sums) { return std::as_bytes(std::span(sums)); }, *find(row));
  }

  // Whether a worker that has just recomputed a row of `size` cells should copy it for `keep`.
  bool wants(std::int64_t size);
  // The following are for the owner. Until `fit`, the cache may exceed its budget by a few rows.
  void keep(Id row, std::int64_t size, DenseSums sums);
  void fit(std::size_t budget_bytes);
  // One row at a time can be summed up in steps, between which changes may be queued. `find` does not give it until
  // `end_growing`. `grow` reads so many more of its links, and returns whether those were the last.
  void make_growing(Id row, std::int64_t size, bool narrow);
  bool grow(std::size_t links);
  void end_growing() { growing_ = kNoId; }
  Id growing() const { return growing_; }
  // For rows whose sums may have outgrown 32 bits.
  void drop_narrow(Id row);
  void drop_all_narrow();
  void drop(Id row);

  std::size_t count() const { return by_size_.size(); }
  std::size_t bytes() const { return weight_ * narrow_row_bytes(); }

 private:
  struct Term {
    Id row;
    Hundredths value;
  };
  // Adds sign * terms(value, t) to one row, for each t in a run of `Part::terms`.
  struct Addition {
    std::uint32_t first, size;
    Hundredths value : 24;
    std::int32_t sign : 8;
  };
  // Runs of `Part::terms`: the link's cells now, those that joined, and those that left.
  struct LinkRuns {
    std::uint32_t now, now_end, joined, left, end;
    bool all_new;
    Id left_out;  // The growing row, if it has yet to read the link.
  };

  // The additions for some of the links. Workers fill one each; the sums are the same in any order.
  struct Part {
    std::vector<Term> terms;  // The changes come first: they are read most, and side by side they stay in the cache.
    std::vector<LinkRuns> links;
    std::vector<Addition> additions;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;  // Of `additions`, by slot. All empty between rounds.
    std::vector<Id> busy_slots;
    std::span<const LinkChange> unqueued;
  };
  struct Slot {
    Id row = kNoId;
    std::int64_t size = 0;
    DenseSums sums;
  };

  bool holds(Id row) const { return held_[row]; }
  bool has_slot(Id row) const { return row < slot_of_.size() && slot_of_[row] != kNoId; }
  void follow_matrix();
  void fill(Part& part) const;
  void queue_link(std::span<const Cell> cells, std::span<const LinkChange> changes, std::uint32_t place,
                  Part& part) const;
  void add_at_once(const Part& part);
  void add_queued(Id slot);
  template <class Add>
  void add_to(Slot& slot, const Add& add);
  std::size_t padded_rows() const;
  std::size_t narrow_row_bytes() const { return padded_rows() * sums_per_pair_ * sizeof(std::int32_t); }
  template <class Visit>
  void for_each_addition(const Term* terms, std::span<const LinkRuns> links, const Visit& visit) const;
  void group_by_row(Part& part) const;

  Similarity similarity_;
  std::size_t sums_per_pair_;
  const Matrix& matrix_;
  Workers& workers_;

  std::vector<Slot> slots_;
  std::vector<Id> slot_of_, free_slots_;
  std::vector<bool> held_;  // Whether `slot_of_` has a slot, small enough for the processor's first cache.
  std::set<std::pair<std::int64_t, Id>> by_size_;
  std::size_t weight_ = 0;  // Narrow rows count 1, wide ones 2.
  std::atomic<std::int64_t> vacancies_ = 0, replacements_ = 0;

  std::vector<Part> parts_;
  bool has_queued_ = false;

  Id growing_ = kNoId;
  std::vector<Id> unread_links_;
  std::vector<bool> is_unread_;  // By link.
};

}  // namespace freshet
