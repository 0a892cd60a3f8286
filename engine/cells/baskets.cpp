#include "engine/cells/baskets.h"

namespace freshet {
namespace {

// Returns the lines that may be paired. The extra one is the line that a newly added line has pushed past the limit.
std::span<BasketLine> pairable(std::vector<BasketLine>& lines) {
  return std::span(lines).last(std::min(lines.size(), Baskets::kPairedLines + 1));
}

}  // namespace

void Baskets::add(UserId user, const BasketLine& line, Delta& delta) {
  std::vector<BasketLine>& lines = lines_.edit(user).values;
  reserve_one_more(lines);
  lines.insert(std::ranges::upper_bound(lines, line.time, {}, &BasketLine::time), line);
  pair_up(lines, delta);
}

template <class Test>
std::size_t Baskets::remove(std::vector<BasketLine>& lines, Test leaves, Delta& delta) {
  for (BasketLine& line : lines) {
    if (!leaves(line)) continue;
    if (line.is_paired != 0) toggle_pairs(lines, line, delta);
    line.item = kNoId;
  }
  const std::size_t removed = std::erase_if(lines, [](const BasketLine& line) { return line.item == kNoId; });
  if (lines.empty()) lines.shrink_to_fit();
  pair_up(lines, delta);
  return removed;
}

void Baskets::replace(UserId user, ItemId item, std::vector<BasketLine> wanted, Delta& delta) {
  const auto leaves = [&](const BasketLine& line) {
    if (line.item != item) return false;
    const auto same = std::ranges::find_if(
        wanted, [&line](const BasketLine& each) { return each.time == line.time && each.order == line.order; });
    if (same == wanted.end()) return true;
    wanted.erase(same);
    return false;
  };
  if (!of(user).empty()) remove(lines_.edit(user).values, leaves, delta);
  for (const BasketLine& line : wanted) add(user, line, delta);
}

std::size_t Baskets::drop_until(UserId user, ItemId item, Time until, Delta& delta) {
  const auto leaves = [=](const BasketLine& line) {
    return line.time <= until && (item == kNoId || line.item == item);
  };
  if (of(user).empty() || of(user).front().time > until || std::ranges::none_of(of(user), leaves)) return 0;
  return remove(lines_.edit(user).values, leaves, delta);
}

void Baskets::rebuild(UserId user, Time horizon, Delta& delta) {
  if (of(user).empty()) return;
  std::vector<BasketLine>& lines = lines_.edit(user).values;
  for (BasketLine& line : lines) line.is_paired = 0;
  remove(
      lines, [horizon](const BasketLine& line) { return line.time < horizon; }, delta);
}

void Baskets::pair_up(std::vector<BasketLine>& lines, Delta& delta) {
  if (!makes_pairs_) return;
  for (BasketLine& line : pairable(lines)) {
    const bool is_among_newest = static_cast<std::size_t>(lines.data() + lines.size() - &line) <= kPairedLines;
    if ((line.is_paired != 0) != (is_among_newest && line.order != BasketLine::kNoOrder))
      toggle_pairs(lines, line, delta);
  }
}

// Adds the line's pairs, or removes them if it is paired. A user counts once for each pair, so this skips the partners
// that the user has also bought with the item in another order.
void Baskets::toggle_pairs(std::vector<BasketLine>& lines, BasketLine& line, Delta& delta) {
  const int sign = std::exchange(line.is_paired, 0) != 0 ? -1 : +1;
  other_orders_.clear();
  partners_.clear();
  ItemId greatest = line.item;
  for (const BasketLine& other : pairable(lines)) {
    if (other.is_paired == 0) continue;
    if (other.item == line.item) other_orders_.push_back(other.order);
    if (other.order == line.order) partners_.push_back(other.item);
    greatest = std::max(greatest, other.item);
  }
  known_.reset(greatest + std::size_t{1});
  known_.insert(line.item);
  if (!sort_unique(other_orders_).empty() && !partners_.empty()) {
    // Caches the last search, since an order's lines are usually adjacent.
    std::pair<std::uint64_t, bool> last{BasketLine::kNoOrder, false};
    for (const BasketLine& other : pairable(lines)) {
      if (other.order != last.first) last = {other.order, std::ranges::binary_search(other_orders_, other.order)};
      if (other.is_paired != 0 && last.second) known_.insert(other.item);
    }
  }
  for (const ItemId partner : partners_) {
    if (known_.insert(partner)) delta.pairs.push_back({line.item, partner, sign});
  }
  line.is_paired = sign > 0 ? 1 : 0;
}

}  // namespace freshet
