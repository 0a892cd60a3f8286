#include "engine/ranking/followers.h"

namespace freshet {
namespace {

void add_follower(std::vector<Followers::Entry>& row, Followers::Entry change) {
  if (const auto found = std::ranges::find(row, change.item, &Followers::Entry::item); found != row.end()) {
    if ((found->weight += change.weight) > 0) return;
    *found = row.back();
    row.pop_back();
    return;
  }
  if (change.weight <= 0) return;
  if (row.size() == Followers::kRoom) {
    // As in the Misra-Gries summary, every entry pays for the room. That also wears down what is no longer chosen.
    std::array<std::int32_t, Followers::kRoom> weights{};
    std::ranges::transform(row, weights.begin(), &Followers::Entry::weight);
    const auto quartile = weights.begin() + Followers::kRoom / 4;
    std::nth_element(weights.begin(), quartile, weights.end());
    for (Followers::Entry& entry : row) entry.weight -= *quartile;
    std::erase_if(row, [](const Followers::Entry& entry) { return entry.weight <= 0; });
  }
  if (row.size() == row.capacity()) row.reserve(std::min(Followers::kRoom, row.size() + row.size() / 2 + 8));
  row.push_back(change);
}

}  // namespace

Followers::Followers(Tables& tables, Workers& workers, bool discard_stored)
    : workers_(workers), rows_(tables, TableTag::kFollowers) {
  rows_.open(discard_stored);
}

std::int32_t Followers::weight(const Cell& earlier, const Cell& later, std::size_t places) {
  if (places > kReach || earlier.disliked() || later.disliked()) return 0;
  constexpr std::array<std::int32_t, kReach> kByPlaces = {8, 6, 4, 4, 2, 2, 2, 2};
  const bool one_visit = later.time - kHour <= earlier.time;
  return kByPlaces[places - 1] * (one_visit ? 2 : 1);
}

void Followers::note(std::span<const Cell> recent, std::size_t at, int sign) {
  for (std::size_t from = at - std::min(at, kReach); from <= at; ++from) {
    for (std::size_t to = std::max(at, from + 1); to < std::min(recent.size(), from + kReach + 2); ++to) {
      std::int32_t change = weight(recent[from], recent[to], to - from);
      // A pair on either side of the cell is one place closer without it.
      if (from != at && to != at) change -= weight(recent[from], recent[to], to - from - 1);
      if (change != 0) changes_.push_back({nullptr, recent[from].id, {recent[to].id, sign * change}});
    }
  }
  if (changes_.size() > 100'000) update();
}

void Followers::update() {
  for (Change& change : changes_) change.row = &rows_.edit(change.earlier).values;
  // Each row's changes stay in order, in one task.
  const std::size_t tasks = changes_.size() < 2000 ? 1 : workers_.count();
  workers_.for_each(tasks, 1, [this, tasks](std::size_t task, std::size_t) {
    for (const Change& change : changes_) {
      if (change.earlier / 8 % tasks == task) add_follower(*change.row, change.later);
    }
  });
  changes_.clear();
}

}  // namespace freshet
