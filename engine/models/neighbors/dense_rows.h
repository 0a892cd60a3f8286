#pragma once

#include <set>
#include <variant>

#include "engine/base/workers.h"
#include "engine/models/neighbors/matrix.h"

namespace freshet {

// One row's pair sums with every other row. The sums of each pair are adjacent. They have 32 bits ("narrow") if the row
// is small enough to rule out overflow, and 64 bits otherwise.
using DenseSums = std::variant<std::vector<std::int32_t>, std::vector<std::int64_t>>;

// Caches the pair sums of the rows that cost more to recompute than to update. What is cached never changes a result.
class DenseRows {
 public:
  DenseRows(Similarity similarity, const Matrix& matrix, Workers& workers);

  // Turns a round's changes, sorted by link, into additions that are grouped by row. The last batch of additions is
  // left for `bring_up_to_date`, so that each row can be scanned while it is still in the processor's cache. If there
  // are few changes, they are applied at once.
  void queue(std::span<const LinkChange> changes);
  // Applies the row's queued additions and returns its sums, or null if the row is not cached. Workers may call this in
  // parallel for different rows.
  const DenseSums* bring_up_to_date(Id row);
  void apply_queued();
  // Call this only while nothing is queued. The result may be shorter than the matrix, and the missing sums are 0.
  const DenseSums* find(Id row) const {
    return has_slot(row) && row != growing_ ? &slots_[slot_of_[row]].sums : nullptr;
  }

  // Returns the row's memory, so that the worker that will update it can prefetch it.
  std::span<const std::byte> bytes_of(Id row) const {
    if (find(row) == nullptr) return {};
    return std::visit([](const auto& sums) { return std::as_bytes(std::span(sums)); }, *find(row));
  }

  // Returns whether a worker that has just recomputed a row of `size` cells should copy its sums for `keep`.
  bool wants(std::int64_t size);
  // Only the owner may call the methods from here on. The cache may exceed its budget by a few rows until `fit`.
  void keep(Id row, std::int64_t size, DenseSums sums);
  void fit(std::size_t budget_bytes);
  // One row at a time can be built in steps, and changes may be queued between the steps. `find` does not return this
  // "growing" row until `end_growing`. `grow` reads up to `links` more of its links, and returns true once all are
  // read.
  void make_growing(Id row, std::int64_t size, bool narrow);
  bool grow(std::size_t links);
  void end_growing() { growing_ = kNoId; }
  Id growing() const { return growing_; }
  // These drop 32-bit rows whose sums might now overflow.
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
  // Three ranges of `Part::terms` for one link: its current cells, the cells that joined, and the cells that left.
  struct LinkRuns {
    std::uint32_t now, now_end, joined, left, end;
    bool all_new;
    Id left_out;  // The growing row, if it has not read this link yet.
  };

  // The additions for a share of the links. Each worker fills one part. The order of additions does not affect the
  // sums.
  struct Part {
    std::vector<Term> terms;  // The changes come first, because they are read most often and stay cached if adjacent.
    std::vector<LinkRuns> links;
    std::vector<Addition> additions;
    // Each slot's range in `additions`. All ranges are empty between rounds.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> ranges;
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
  std::vector<bool> held_;  // A compact copy of which rows have a slot. It fits in the L1 cache.
  std::set<std::pair<std::int64_t, Id>> by_size_;
  std::size_t weight_ = 0;  // The cache's size, where a 32-bit row counts 1 and a 64-bit row counts 2.
  std::atomic<std::int64_t> vacancies_ = 0, replacements_ = 0;

  std::vector<Part> parts_;
  bool has_queued_ = false;

  Id growing_ = kNoId;
  std::vector<Id> unread_links_;
  std::vector<bool> is_unread_;  // Indexed by link.
};

}  // namespace freshet
