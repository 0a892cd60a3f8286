#pragma once

#include "engine/models/model.h"
#include "engine/store/optional_table.h"

namespace freshet {

// The order in which a user's events of one time arrived. A history orders them by the items' ids, so that the
// statistics do not depend on it. But a log whose times are whole minutes has many, and `recent` must show them as they
// happened.
class Arrivals final : public Model {
 public:
  // The items that joined another of the same time, oldest first. One that is not here came before those that are.
  using Items = VectorRecord<ItemId>;

  explicit Arrivals(Tables& tables) : items_(tables, TableTag::kArrivals) {}

  void apply(const Delta& delta) override;
  void update(const Budget& /*budget*/) override {}
  // The cells do not tell it, so there is nothing to compare it with.
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}

  std::span<const ItemId> of(UserId user, Items& scratch) const { return items_.peek(user, scratch).values; }

 private:
  OptionalTable<UserId, Items> items_;
};

}  // namespace freshet
