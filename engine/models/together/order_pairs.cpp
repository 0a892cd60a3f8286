#include "engine/models/together/order_pairs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "engine/base/random.h"

namespace freshet {

OrderPairs::OrderPairs(const Cells& cells, Tables& tables, bool discard_stored)
    : cells_(cells), rows_(tables, TableTag::kOrderPairs), sums_(tables, TableTag::kOrderPairSums) {
  if (discard_stored) rows_.discard_stored();
  sums_.open(discard_stored);
  for (ItemId item = 0; item < sums_.size(); ++item) total_ += sums_[item].count;
  scale_ = rounded_total();
}

// The exact total changes with every order. Rounding it up to a few significant bits makes it change rarely, so a
// published list usually stays exact until its own items are bought.
std::uint64_t OrderPairs::rounded_total() const {
  constexpr int kDigits = 5;
  const auto total = static_cast<std::uint64_t>(total_);
  const std::uint64_t step = std::uint64_t{1} << std::max(0, static_cast<int>(std::bit_width(total)) - kDigits);
  return (total + step - 1) / step * step;
}

void OrderPairs::end_round(const RoundChanges& /*changes*/) {
  has_new_scale_ = std::exchange(scale_, rounded_total()) != rounded_total();
}

double OrderPairs::excess_over_chance(ItemId item, const Partner& partner) const {
  // Pretend that there are a few more pairs, so that a shop's only pair still scores above chance.
  constexpr double kPriorPairs = 10;
  // Add to the variance, because two rare items meet by accident far more often than their tiny variance suggests.
  constexpr double kPriorVariance = 20;
  const auto own = static_cast<double>(sums_[item].count), other = static_cast<double>(sums_[partner.item].count);
  // An item cannot pair with itself, so its pairs are left out of the total. That matters for a staple, which has a
  // large share of all pairs.
  const double expected = own * other / (static_cast<double>(rounded_total()) - std::max(own, other) + kPriorPairs);
  return (partner.users - expected) / std::sqrt(expected + kPriorVariance);
}

void OrderPairs::apply(const Delta& delta) {
  for (const PairChange& pair : delta.pairs)
    changes_.insert(changes_.end(), {pair, {pair.other, pair.item, pair.sign}});
}

Steps OrderPairs::update(const Budget& /*budget*/) {
  std::ranges::sort(changes_, {},
                    [](const PairChange& change) { return std::uint64_t{change.item} << 32 | change.other; });
  std::size_t rows = 0;
  for (auto first = changes_.begin(), end = first; first != changes_.end(); first = end) {
    end = std::find_if(first, changes_.end(), [&](const PairChange& change) { return change.item != first->item; });
    merge({first, end});
    if (++rows % kTurnsBetweenTrims == 0) co_yield Pause::kTrim;
  }
  changes_.clear();
}

void OrderPairs::merge(std::span<const PairChange> changes) {
  std::vector<Partner>& row = rows_.edit(changes.front().item).values;
  const std::size_t known = row.size();
  sums_.grow(changes.front().item + 1);
  std::int64_t& sum = sums_.edit(changes.front().item).count;
  bool any_taken_back = false;
  for (const PairChange& change : changes) {
    auto place = std::ranges::lower_bound(row.begin(), row.begin() + known, change.other, {}, &Partner::item);
    if (place == row.begin() + known || place->item != change.other) {
      reserve_one_more(row);
      if (row.size() == known || row.back().item != change.other) row.push_back({change.other});
      place = row.end() - 1;
    }
    place->users += change.sign;
    sum += change.sign;
    total_ += change.sign;
    any_taken_back = any_taken_back || change.sign < 0;
  }
  std::ranges::inplace_merge(row, row.begin() + known, {}, &Partner::item);
  if (any_taken_back) std::erase_if(row, [](const Partner& partner) { return partner.users == 0; });
}

void OrderPairs::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  std::vector<std::uint64_t> digests(cells_.catalog().size());  // These checksums do not depend on order.
  Baskets::Lines scratch;
  cells_.for_each_user([&](UserId user, const User&) {
    const std::span<const BasketLine> lines = cells_.baskets().peek(user, scratch);
    std::map<std::uint64_t, std::vector<ItemId>> orders;
    for (const BasketLine& line : lines.last(std::min(lines.size(), Baskets::kPairedLines))) {
      if (line.order != BasketLine::kNoOrder) orders[line.order].push_back(line.item);
    }
    std::vector<std::pair<ItemId, ItemId>> pairs;
    for (const auto& [order, items] : orders) {
      for (const ItemId item : items)
        std::ranges::transform(items, std::back_inserter(pairs),
                               [item](ItemId other) { return std::pair(item, other); });
    }
    for (const auto& [item, other] : sort_unique(pairs)) digests[item] += item == other ? 0 : Random{other}.next();
  });
  // Each user of a pair adds 1 to the item's sum.
  for (ItemId item = 0; item < std::min(sums_.size(), digests.size()); ++item) digests[item] += sums_[item].count;
  rows_.for_each([&digests](ItemId item, const Row& row) {
    for (const Partner& partner : row.values) digests.at(item) -= partner.users * (Random{partner.item}.next() + 1);
  });
  for (ItemId item = 0; item < digests.size(); ++item) {
    if (digests[item] != 0)
      differences.push_back("what is bought with item " + std::string(cells_.catalog().name(item)) + " differs");
  }
}

}  // namespace freshet
