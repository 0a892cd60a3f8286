#pragma once

#include "engine/base/id_marks.h"
#include "engine/cells/delta.h"
#include "engine/store/optional_table.h"

namespace freshet {

// A purchase that has been neither returned in full nor deleted. It is stored as its raw bytes.
struct BasketLine {
  static constexpr std::uint64_t kNoOrder = 0;

  Time time = 0;
  std::uint64_t order = kNoOrder;
  ItemId item = 0;
  std::uint32_t is_paired = 0;  // Whether the line is counted in the item pairs of its order.
};

// What each user has bought, as far as it counts for lists, and which items were bought in one order. It is kept in
// step with the Ledger. Any thread may call the const methods while the owner thread is not writing.
class Baskets {
 public:
  // Only this many of a user's newest lines form pairs, which bounds the work for each purchase.
  static constexpr std::size_t kPairedLines = 2000;
  using Lines = VectorRecord<BasketLine>;  // Sorted by time, and then by arrival.

  Baskets(Tables& tables, bool makes_pairs) : makes_pairs_(makes_pairs), lines_(tables, TableTag::kBaskets) {}

  void add(UserId user, const BasketLine& line, Delta& delta);
  // Replaces the user's lines for the item with `wanted`.
  void replace(UserId user, ItemId item, std::vector<BasketLine> wanted, Delta& delta);
  // Removes the item's lines up to that time, or all items' lines if `item` is kNoId. Returns how many it removed.
  std::size_t drop_until(UserId user, ItemId item, Time until, Delta& delta);
  // Drops the lines before the horizon, and counts the pairs of the others from scratch.
  void rebuild(UserId user, Time horizon, Delta& delta);

  std::span<const BasketLine> of(UserId user) { return lines_.get(user).values; }
  std::span<const BasketLine> peek(UserId user, Lines& scratch) const { return lines_.peek(user, scratch).values; }

 private:
  template <class Test>
  std::size_t remove(std::vector<BasketLine>& lines, Test leaves, Delta& delta);
  void pair_up(std::vector<BasketLine>& lines, Delta& delta);
  void toggle_pairs(std::vector<BasketLine>& lines, BasketLine& line, Delta& delta);

  const bool makes_pairs_;
  OptionalTable<UserId, Lines> lines_;
  std::vector<std::uint64_t> other_orders_;
  std::vector<ItemId> partners_;
  IdMarks known_;
};

}  // namespace freshet
