#pragma once

#include "engine/models/model.h"
#include "engine/store/resident_table.h"

namespace freshet {

// For each item, the items that have shared an order with it, and for how many users. Exact.
class OrderPairs final : public Model {
 public:
  struct Partner {
    ItemId item = 0;
    std::int32_t users = 0;

    bool operator==(const Partner&) const = default;
  };
  using Row = VectorRecord<Partner>;  // By item.

  OrderPairs(const Cells& cells, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  void update(const Budget& budget) override;
  void end_round(const RoundChanges& changes) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  std::span<const Partner> of(ItemId item, Row& scratch) const { return rows_.peek(item, scratch).values; }

  // How far the partner's users exceed those whom chance would give the two, in standard deviations.
  double excess_over_chance(ItemId item, const Partner& partner) const;
  // Whether the last round has changed what chance gives every pair.
  bool has_new_scale() const { return has_new_scale_; }

 private:
  // Of the users in an item's row.
  struct Sum {
    std::int64_t users = 0;

    void write(ByteWriter& out) const { out.put(users); }
    void read(ByteReader& in) { in.get(users); }
    bool empty() const { return users == 0; }
    std::size_t heap_size() const { return 0; }
  };

  std::uint64_t rounded_total() const;
  void merge(std::span<const PairChange> changes);

  const Cells& cells_;
  Tables& tables_;
  CachedTable<ItemId, Row> rows_;
  ResidentTable<Sum> sums_;
  std::int64_t total_ = 0;
  std::uint64_t scale_ = 0;  // The rounded total at the end of the last round.
  bool has_new_scale_ = false;
  std::vector<PairChange> changes_;
};

}  // namespace freshet
