#include "engine/cells/orders.h"

#include <fmt/format.h>
#include <charconv>

#include "engine/base/random.h"
#include "engine/base/stable_hash.h"

namespace freshet {
namespace {

constexpr std::string_view kOrderHashPrefix = "hash:";

// Paired lines lie among these, even when one has just been added.
std::span<OrderLine> pairable(std::vector<OrderLine>& lines) {
  return std::span(lines).last(std::min(lines.size(), Orders::kPairedLines + 1));
}

}  // namespace

OrderLine OrderLine::of(const Event& event, Time time, ItemId item) {
  OrderLine line{.time = time,
                 .value = event.value,
                 .item = item,
                 .quantity = event.quantity,
                 .is_return = event.action == Action::kReturn};
  if (event.order.empty()) {
    if (event.time) line.order = Random{static_cast<std::uint64_t>(time)}.next();
    return line;
  }
  line.order = stable_hash(event.order);
  if (event.order.starts_with(kOrderHashPrefix) && event.order.size() == kOrderHashPrefix.size() + 16)
    std::from_chars(event.order.data() + kOrderHashPrefix.size(), event.order.data() + event.order.size(), line.order,
                    16);
  return line;
}

std::string Orders::name_of(std::uint64_t order) { return fmt::format("{}{:016x}", kOrderHashPrefix, order); }

Orders::Orders(Catalog& catalog, Attribution& attribution, Tables& tables, bool makes_pairs)
    : catalog_(catalog),
      attribution_(attribution),
      makes_pairs_(makes_pairs),
      lines_(tables, TableTag::kPurchases),
      record_(tables, TableTag::kOrdersMeta, [this](ByteWriter& out) { out.put(is_used_); }) {
  record_.load([this](ByteReader& in) { in.get(is_used_); });
}

void Orders::count_credit(const Buyer& buyer, const OrderLine& line, int sign) {
  if (line.stands()) attribution_.count_purchase(buyer.key, line.credit, line.time, line.value, sign);
}

Orders::Effect Orders::add(const Buyer& buyer, OrderLine line, Delta& delta) {
  is_used_ = true;
  std::vector<OrderLine>& lines = lines_.edit(buyer.user).values;
  reserve_one_more(lines);
  const auto first = std::ranges::lower_bound(lines, line.time, {}, &OrderLine::time);
  const auto end = std::ranges::upper_bound(first, lines.end(), line.time, {}, &OrderLine::time);
  // A log without times has them all at one, and a robot's must not take a search each.
  const auto twin =
      std::find_if(end - std::min<std::size_t>(end - first, 4 * kPairedLines), end, [&line](const OrderLine& old) {
        return old.item == line.item && old.is_return == line.is_return &&
               (old.order == line.order || old.order == OrderLine::kNoOrder || line.order == OrderLine::kNoOrder);
      });
  // Where there are no times, a purchase after the return of its like is a new one.
  const auto undoes = [&line](const OrderLine& later) {
    return later.item == line.item && later.is_return != line.is_return;
  };
  if (twin != end && (line.order != OrderLine::kNoOrder || std::none_of(twin, end, undoes))) {
    if (line.value != 0 && twin->value != line.value) {
      count_credit(buyer, *twin, -1);
      twin->value = line.value;
      count_credit(buyer, *twin, +1);
    }
    if (line.quantity != 0) twin->quantity = line.quantity;
    if (twin->order == OrderLine::kNoOrder) twin->order = line.order;
    pair_up(lines, delta);
    return Effect::kNone;
  }

  const bool may_be_matched = line.is_return || std::any_of(end, lines.end(), [&line](const OrderLine& later) {
                                return later.is_return && later.item == line.item;
                              });
  line.is_returned = line.is_paired = false;
  if (const ScenarioId credit = attribution_.credit_for(buyer.key, catalog_.name(line.item), line.time))
    line.credit = credit;
  lines.insert(end, line);
  catalog_.count_line(line.item, +1);
  count_credit(buyer, line, +1);
  const bool matched = may_be_matched && match_returns(buyer, lines, line.item);
  pair_up(lines, delta);
  return matched ? Effect::kOthersChanged : line.is_return ? Effect::kNone : Effect::kStands;
}

bool Orders::match_returns(const Buyer& buyer, std::vector<OrderLine>& lines, ItemId item) {
  bool changed = false;
  std::size_t waiting_returns = 0;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->item != item) continue;
    const bool is_returned = !line->is_return && waiting_returns > 0;
    waiting_returns += static_cast<int>(line->is_return) - static_cast<int>(is_returned);
    if (is_returned == line->is_returned) continue;
    count_credit(buyer, *line, -1);
    line->is_returned = is_returned;
    count_credit(buyer, *line, +1);
    changed = true;
  }
  return changed;
}

void Orders::pair_up(std::vector<OrderLine>& lines, Delta& delta) {
  if (!makes_pairs_) return;
  for (OrderLine& line : pairable(lines)) {
    const bool is_among_newest = static_cast<std::size_t>(lines.data() + lines.size() - &line) <= kPairedLines;
    if (line.is_paired != (is_among_newest && line.stands() && line.order != OrderLine::kNoOrder))
      turn_pairs(lines, line, delta);
  }
}

// A user counts once for a pair, so only those partners change that the item has in no other order.
void Orders::turn_pairs(std::vector<OrderLine>& lines, OrderLine& line, Delta& delta) {
  const int sign = std::exchange(line.is_paired, false) ? -1 : +1;
  other_orders_.clear();
  partners_.clear();
  for (const OrderLine& other : pairable(lines)) {
    if (other.is_paired && other.item == line.item) other_orders_.push_back(other.order);
    if (other.is_paired && other.order == line.order) partners_.push_back(other.item);
  }
  known_.reset(catalog_.size());
  known_.insert(line.item);
  if (!sort_unique(other_orders_).empty() && !partners_.empty()) {
    std::pair<std::uint64_t, bool> last{OrderLine::kNoOrder, false};  // An order's lines mostly stand together.
    for (const OrderLine& other : pairable(lines)) {
      if (other.order != last.first) last = {other.order, std::ranges::binary_search(other_orders_, other.order)};
      if (other.is_paired && last.second) known_.insert(other.item);
    }
  }
  for (const ItemId partner : partners_) {
    if (known_.insert(partner)) delta.pairs.push_back({line.item, partner, sign});
  }
  line.is_paired = sign > 0;
}

void Orders::credit_anew(const Buyer& buyer, ItemId item, Time from) {
  if (of(buyer.user).empty() || of(buyer.user).back().time < from) return;
  std::vector<OrderLine>& lines = lines_.edit(buyer.user).values;
  for (OrderLine& line : std::span(std::ranges::lower_bound(lines, from, {}, &OrderLine::time), lines.end())) {
    if (item != kNoId && line.item != item) continue;
    // None is found where the click has expired.
    const ScenarioId credit = attribution_.credit_for(buyer.key, catalog_.name(line.item), line.time);
    if (credit == kNoScenario || credit == line.credit) continue;
    count_credit(buyer, line, -1);
    line.credit = credit;
    count_credit(buyer, line, +1);
  }
}

// The oldest go first, so no return that stays is left to take back another purchase.
std::vector<OrderLine> Orders::take_until(UserId user, ItemId item, Time until, Delta& delta) {
  const auto leaves = [=](const OrderLine& line) { return line.time <= until && (item == kNoId || line.item == item); };
  if (of(user).empty() || of(user).front().time > until || std::ranges::none_of(of(user), leaves)) return {};
  std::vector<OrderLine>&lines = lines_.edit(user).values, taken;
  for (OrderLine& line : lines) {
    if (!leaves(line)) continue;
    if (line.is_paired) turn_pairs(lines, line, delta);
    catalog_.count_line(line.item, -1);
    taken.push_back(line);
  }
  std::erase_if(lines, leaves);
  if (lines.empty()) lines.shrink_to_fit();
  pair_up(lines, delta);
  return taken;
}

std::vector<ItemId> Orders::hand_over(const Buyer& from, const Buyer& to, Time until, Delta& delta) {
  std::vector<ItemId> items;
  for (const OrderLine& line : take_until(from.user, kNoId, until, delta)) {
    count_credit(to, line, -1);  // The shares have been handed over already.
    add(to, line, delta);
    items.push_back(line.item);
  }
  return std::move(sort_unique(items));
}

void Orders::rebuild(UserId user, std::span<const Fact> purchases, Time horizon, Delta& delta) {
  if (of(user).empty() && purchases.empty()) return;
  is_used_ = true;
  std::vector<OrderLine>& lines = lines_.edit(user).values;
  if (lines.empty()) {
    for (const Fact& fact : purchases) lines.push_back({.time = fact.time, .item = fact.id});
    std::ranges::stable_sort(lines, {}, &OrderLine::time);
  }
  std::erase_if(lines, [horizon](const OrderLine& line) { return line.time < horizon; });
  for (OrderLine& line : lines) {
    line.is_paired = false;
    catalog_.count_line(line.item, +1);
  }
  pair_up(lines, delta);
}

}  // namespace freshet
