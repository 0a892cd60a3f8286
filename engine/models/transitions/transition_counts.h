#pragma once

#include "engine/base/workers.h"
#include "engine/models/model.h"

namespace freshet {

// Counts which items are chosen soon after each item, and how often they are chosen just before it instead. Each item
// keeps a bounded number of entries, so a weight may be lower than the true count. It is never higher, so a removed
// cell leaves nothing behind.
class TransitionCounts final : public Model {
 public:
  static constexpr std::size_t kReach = 8, kLeastRoom = 32, kMostRoom = 192, kMostUsers = 60'000;
  struct Entry {
    ItemId item = 0;
    std::uint16_t after = 0, before = 0;
    std::uint16_t next = 0;   // The part of `after` in which the item was the very next choice.
    std::uint16_t users = 0;  // How many users chose the two close together, up to kMostUsers.
  };
  struct Weights {
    std::int8_t after = 0, before = 0, next = 0, users = 0;
  };

  TransitionCounts(const Cells& cells, std::size_t min_support, Tables& tables, Workers& workers, bool discard_stored);

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void join() override;
  void forget_item([[maybe_unused]] ItemId item) override { assert(of(item).empty()); }
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  // Returns the item's row. Entries with at least `min_support` users come first, and each of the two parts is roughly
  // sorted from strongest to weakest.
  std::span<const Entry> of(ItemId item) const { return rows_[item].values; }
  void prefetch_row(ItemId item) const { prefetch_line(&rows_[item]); }
  // Returns what a user adds to the row of `earlier` by choosing `later` this many places after it. The row of `later`
  // gets the same weights, with `after` and `before` swapped.
  static Weights weights(const Cell& earlier, const Cell& later, std::size_t places);

 private:
  struct Change {
    ItemId row, item;
    Weights weights;
  };

  struct ChangedRow {
    ItemId item;
    std::vector<Entry>* entries;
    std::uint32_t first, end;  // A range of `grouped_`.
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
  // For each item, how many entries at the start of its row have `min_support` users.
  std::vector<std::uint8_t> shared_counts_;
  // Pending changes, in the same form as in a Delta.
  std::vector<SequenceChange> steps_;
  std::vector<Cell> sequences_;
  std::vector<Change> changes_, grouped_;
  std::vector<ChangedRow> changed_rows_;
  std::vector<std::uint32_t> cursors_;  // Indexed by item, and all 0 between calls.
  // Each item's position in the row being updated. It is checked before use, so it never needs clearing.
  std::vector<std::uint8_t> places_;
  Workers::Job counting_;  // Declared last, so that the job ends before the members that it uses are destroyed.
};

}  // namespace freshet
