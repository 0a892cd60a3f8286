#pragma once

#include "engine/models/model.h"
#include "engine/store/optional_table.h"

namespace freshet {

// Remembers the order of arrival of a user's events that have the same time. A history sorts such events by item id, so
// that the statistics do not depend on arrival. But a log with times in whole minutes has many ties, and the `recent`
// model must show the items in the order in which they happened.
class Arrivals final : public Model {
 public:
  // The items whose cell tied with another when it arrived, oldest first. An item that is missing here arrived earlier.
  using Items = VectorRecord<ItemId>;

  explicit Arrivals(Tables& tables) : items_(tables, TableTag::kArrivals) {}

  void apply(const Delta& delta) override;
  // The order of arrival cannot be recomputed from the cells, so there is nothing to verify.
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}

  std::span<const ItemId> of(UserId user, Items& scratch) const { return items_.peek(user, scratch).values; }

 private:
  OptionalTable<UserId, Items> items_;
};

}  // namespace freshet
