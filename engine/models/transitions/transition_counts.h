#pragma once

#include "engine/base/workers.h"
#include "engine/models/model.h"

namespace freshet {

// "Chosen soon after": for each item, the items that most often come just behind it in users' histories, and how
// often those come just before it instead. Each item has room for a bounded number, so a weight can fall short of the
// true count, but it never exceeds it: a cell that is taken back leaves nothing behind.
class TransitionCounts final : public Model {
 public:
  static constexpr std::size_t kReach = 8, kLeastRoom = 32, kMostRoom = 192, kMostUsers = 60'000;
  struct Entry {
    ItemId item = 0;
    std::uint16_t after = 0, before = 0;
    std::uint16_t next = 0;   // The part of `after` that came at once.
    std::uint16_t users = 0;  // Who chose the two close together, up to kMostUsers.
  };
  struct Weights {
    std::int8_t after = 0, before = 0, next = 0, users = 0;
  };

  TransitionCounts(const Cells& cells, std::size_t min_support, Tables& tables, Workers& workers, bool discard_stored);

  void apply(const Delta& delta) override;
  void update(const Budget& budget) override;
  void join() override;
  std::size_t tolerated_lag() const override { return Budget::kLagOfOtherModels; }
  void forget_item([[maybe_unused]] ItemId item) override { assert(of(item).empty()); }
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  // Those that `min_support` users share come first, and in each part roughly the strongest.
  std::span<const Entry> of(ItemId item) const { return rows_[item].values; }
  void prefetch_row(ItemId item) const { prefetch_line(&rows_[item]); }
  // What one user adds to the row of `earlier` who chose `later` this many places behind it. The row of `later` gets
  // the same, reversed.
  static Weights weights(const Cell& earlier, const Cell& later, std::size_t places);

 private:
  struct Change {
    ItemId row, item;
    Weights weights;
  };

  struct ChangedRow {
    ItemId item;
    std::vector<Entry>* entries;
    std::uint32_t first, end;  // In `grouped_`.
  };

  bool is_shared(const Entry& entry) const { return entry.users >= min_users_; }
  void grow();
  void note(std::span<const Cell> recent, std::size_t at, int sign);
  void count_steps();
  void apply_changes();
  void apply(const ChangedRow& changed);
  void put_shared_first(const ChangedRow& changed, std::size_t from);

  const Catalog& catalog_;
  const std::size_t min_users_;

  ResidentTable<VectorRecord<Entry>> rows_;
  std::vector<std::uint8_t> shared_counts_;  // By item. Those entries stand first in its row.
  // As in a Delta.
  std::vector<SequenceChange> steps_;
  std::vector<Cell> sequences_;
  std::vector<Change> changes_, grouped_;
  std::vector<ChangedRow> changed_rows_;
  std::vector<std::uint32_t> cursors_;  // By item; all 0 between calls.
  // By item, its place in the row at hand. Checked before use, so it never needs clearing.
  std::vector<std::uint8_t> places_;
  Workers::Job counting_;  // Last, so that it ends before what it uses.
};

}  // namespace freshet
