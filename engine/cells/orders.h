#pragma once

#include "engine/base/id_marks.h"
#include "engine/cells/attribution.h"
#include "engine/cells/catalog.h"
#include "engine/cells/delta.h"

namespace freshet {

// A purchase or a return. It is stored as its bytes.
struct OrderLine {
  static constexpr std::uint64_t kNoOrder = 0;

  Time time = 0;
  std::uint64_t order = kNoOrder;  // A hash of its name, or else of the time that was given.
  Money value = 0;
  ItemId item = 0;
  float quantity = 0;
  ScenarioId credit = kNoScenario;
  bool is_return = false;
  bool is_returned = false;
  bool is_paired = false;  // It counts among the pairs of its order.
  std::array<char, 3> unused{};

  static OrderLine of(const Event& event, Time time, ItemId item);
  bool stands() const { return !is_return && !is_returned; }
};

// Every live purchase and return of each user, from which follow the purchases that stand, their credit, and which
// items share an order. Any thread may make const calls while the owner changes nothing.
class Orders {
 public:
  // Only so many of a user's newest lines make pairs, which bounds the work for one.
  static constexpr std::size_t kPairedLines = 2000;
  using Lines = VectorRecord<OrderLine>;  // By time, then arrival.
  struct Buyer {
    UserId user;
    NameDigest key;
  };

  Orders(Catalog& catalog, Attribution& attribution, Tables& tables, bool makes_pairs);

  enum class Effect : std::uint8_t { kNone, kStands, kOthersChanged };
  Effect add(const Buyer& buyer, OrderLine line, Delta& delta);
  // After a click on the item, or with kNoId, on any.
  void credit_anew(const Buyer& buyer, ItemId item, Time from);
  // Removes and returns the lines up to that time: the item's, or with kNoId, all. What they earned stays counted.
  std::vector<OrderLine> take_until(UserId user, ItemId item, Time until, Delta& delta);
  // Returns the items whose purchases may have changed.
  std::vector<ItemId> hand_over(const Buyer& from, const Buyer& to, Time until, Delta& delta);
  // Counts the lines anew. Those of the facts that have none are added, without an order.
  void rebuild(UserId user, std::span<const Fact> purchases, Time horizon, Delta& delta);

  std::span<const OrderLine> of(UserId user) {
    return is_used_ ? lines_.get(user).values : std::span<const OrderLine>();
  }
  std::span<const OrderLine> peek(UserId user, Lines& scratch) const {
    return is_used_ ? lines_.peek(user, scratch).values : std::span<const OrderLine>();
  }
  // One that `OrderLine::of` reads as the same order.
  static std::string name_of(std::uint64_t order);

 private:
  void count_credit(const Buyer& buyer, const OrderLine& line, int sign);
  bool match_returns(const Buyer& buyer, std::vector<OrderLine>& lines, ItemId item);
  void pair_up(std::vector<OrderLine>& lines, Delta& delta);
  void turn_pairs(std::vector<OrderLine>& lines, OrderLine& line, Delta& delta);

  Catalog& catalog_;
  Attribution& attribution_;
  const bool makes_pairs_;
  CachedTable<UserId, Lines> lines_;
  SingleRecord record_;
  bool is_used_ = false;  // Until it is, no user needs looking up.
  std::vector<std::uint64_t> other_orders_;
  std::vector<ItemId> partners_;
  IdMarks known_;
};

}  // namespace freshet
