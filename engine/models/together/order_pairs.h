#pragma once

#include "engine/models/model.h"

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
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;

  std::span<const Partner> of(ItemId item, Row& scratch) const { return rows_.peek(item, scratch).values; }

 private:
  void merge(std::span<const PairChange> changes);

  const Cells& cells_;
  Tables& tables_;
  CachedTable<ItemId, Row> rows_;
  std::vector<PairChange> changes_;
};

}  // namespace freshet
