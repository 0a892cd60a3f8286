#pragma once

#include "engine/base/id_marks.h"
#include "engine/cells/delta.h"
#include "engine/store/optional_table.h"

namespace freshet {

// A purchase that stands, and that no delete covers. It is stored as its bytes.
struct BasketLine {
  static constexpr std::uint64_t kNoOrder = 0;

  Time time = 0;
  std::uint64_t order = kNoOrder;
  ItemId item = 0;
  std::uint32_t is_paired = 0;  // It counts among the pairs of its order.
};

// What each user has bought, as the lists see it, and which items share an order. It follows the ledger. Any thread may
// make const calls while the owner changes nothing.
class Baskets {
 public:
  // Only so many of a user's newest lines make pairs, which bounds the work for one.
  static constexpr std::size_t kPairedLines = 2000;
  using Lines = VectorRecord<BasketLine>;  // By time, then arrival.

  Baskets(Tables& tables, bool makes_pairs) : makes_pairs_(makes_pairs), lines_(tables, TableTag::kBaskets) {}

  void add(UserId user, const BasketLine& line, Delta& delta);
  // Makes these the user's lines of the item.
  void replace(UserId user, ItemId item, std::vector<BasketLine> wanted, Delta& delta);
  // Removes the lines up to that time: the item's, or with kNoId, all. Returns how many.
  std::size_t drop_until(UserId user, ItemId item, Time until, Delta& delta);
  // Counts the pairs anew, without the lines before the horizon.
  void rebuild(UserId user, Time horizon, Delta& delta);

  std::span<const BasketLine> of(UserId user) { return lines_.get(user).values; }
  std::span<const BasketLine> peek(UserId user, Lines& scratch) const { return lines_.peek(user, scratch).values; }

 private:
  template <class Test>
  std::size_t remove(std::vector<BasketLine>& lines, Test leaves, Delta& delta);
  void pair_up(std::vector<BasketLine>& lines, Delta& delta);
  void turn_pairs(std::vector<BasketLine>& lines, BasketLine& line, Delta& delta);

  const bool makes_pairs_;
  OptionalTable<UserId, Lines> lines_;
  std::vector<std::uint64_t> other_orders_;
  std::vector<ItemId> partners_;
  IdMarks known_;
};

}  // namespace freshet
