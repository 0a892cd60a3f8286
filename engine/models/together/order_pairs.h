#pragma once

#include "engine/models/model.h"
#include "engine/store/resident_table.h"

namespace freshet {

// For each item, counts exactly how many users have bought it in the same order as each other item.
class OrderPairs final : public Model {
 public:
  struct Partner {
    ItemId item = 0;
    std::int32_t users = 0;

    bool operator==(const Partner&) const = default;
  };
  using Row = VectorRecord<Partner>;  // Sorted by item.

  OrderPairs(const Cells& cells, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void end_round(const RoundChanges& changes) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  std::span<const Partner> of(ItemId item, Row& scratch) const { return rows_.peek(item, scratch).values; }

  // Returns how many more users bought the two together than chance would predict, in standard deviations.
  double excess_over_chance(ItemId item, const Partner& partner) const;
  // Returns whether the last round changed the rounded total of all pairs, and with it the score of every pair.
  bool has_new_scale() const { return has_new_scale_; }

 private:
  std::uint64_t rounded_total() const;
  void merge(std::span<const PairChange> changes);

  const Cells& cells_;
  CachedTable<ItemId, Row> rows_;
  ResidentTable<CountRecord<std::int64_t>> sums_;  // The sum of the user counts in each item's row.
  std::int64_t total_ = 0;
  std::uint64_t scale_ = 0;  // The rounded total at the end of the last round.
  bool has_new_scale_ = false;
  std::vector<PairChange> changes_;
};

}  // namespace freshet
