#include "engine/models/popular/popularity_counts.h"

namespace freshet {

PopularityCounts::PopularityCounts(const Cells& cells, const Scenario& scenario, Tables& tables, TableTag tag)
    : cells_(cells),
      period_(scenario.period),
      counts_(tables, subtag(tag, 'c')),
      votes_(tables, subtag(tag, 'v'), period_ / 4096 + 1, false),
      horizon_(earlier_by(period_, cells.clock().newest())),
      ranking_(Leads{&cells.catalog()}) {
  if (scenario.types.empty()) kinds_.set().reset(kDislikeKind);
  for (const std::string& type : scenario.types)
    kinds_.set(type == "rating" ? kRatingKind : type == "untyped" ? kUntypedKind : cells.kind_of(type));
  counts_.load();
  for (ItemId item = 0; item < counts_.size(); ++item) {
    if (!counts_[item].empty()) ranking_.insert({item, counts_[item].count});
  }
}

std::optional<Time> PopularityCounts::counted_time(std::span<const Fact> facts) const {
  std::optional<Time> newest;
  for (const Fact& fact : facts) {
    if (kinds_[fact.kind] && fact.time >= newest.value_or(horizon_)) newest = fact.time;
  }
  return newest;
}

void PopularityCounts::add(ItemId item, int sign) {
  counts_.grow(item + 1);
  std::int32_t& users = counts_.edit(item).count;
  ranking_.erase({item, users});
  if ((users += sign) != 0) ranking_.insert({item, users});
}

void PopularityCounts::vote(ItemId item, Time time, int sign) {
  votes_.add({time, item, sign});
  add(item, sign);
}

void PopularityCounts::count(ItemId item, std::span<const Fact> before, std::span<const Fact> after) {
  const std::optional<Time> from = counted_time(before), to = counted_time(after);
  if (from == to) return;
  if (to) vote(item, *to, +1);
  if (from) vote(item, *from, -1);
}

void PopularityCounts::for_each_vote(const std::function<void(ItemId, Time)>& visit) const {
  if (cells_.live_cells() == 0) return;
  cells_.for_each_user([&](UserId, const User& user) {
    user.history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
      if (const std::optional<Time> time = counted_time(user.history.facts_of(cell))) visit(cell.id, *time);
    });
  });
}

void PopularityCounts::count_all_cells() {
  for_each_vote([this](ItemId item, Time time) { vote(item, time, +1); });
}

Steps PopularityCounts::move_on() {
  horizon_ = earlier_by(period_, cells_.clock().newest());
  for (std::size_t turn = 1; votes_.has_any_before(horizon_); ++turn) {
    const Vote passed = votes_.take();
    add(passed.item, -passed.sign);
    if (turn % kTurnsBetweenTrims == 0) co_yield Pause::kTrim;
  }
}

bool PopularityCounts::equals_recount() const {
  std::map<ItemId, std::int32_t> recount;
  for_each_vote([&recount](ItemId item, Time) { ++recount[item]; });
  return recount.size() == ranking_.size() &&
         std::ranges::all_of(ranking_, [&](const Entry& entry) { return recount[entry.item] == entry.users; });
}

}  // namespace freshet
