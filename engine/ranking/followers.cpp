#include "engine/ranking/followers.h"

namespace freshet {
namespace {

int total_of(const Followers::Entry& entry) { return entry.after + entry.before; }

// In blocks without an early exit, so that it vectorises.
Followers::Entry* find_follower(std::span<Followers::Entry> row, ItemId item) {
  constexpr std::size_t kBlock = 16;
  std::size_t first = 0;
  for (; first + kBlock <= row.size(); first += kBlock) {
    std::uint32_t matches = 0;
    for (std::size_t at = 0; at < kBlock; ++at)
      matches += static_cast<std::uint32_t>((std::bit_cast<std::uint64_t>(row[first + at]) & 0xffffffffU) == item);
    if (matches != 0) break;
  }
  for (; first < row.size(); ++first) {
    if (row[first].item == item) return &row[first];
  }
  return nullptr;
}

// Drops the weakest quarter, and wears the rest down a little, so that what is no longer chosen gives way.
void make_room_among_followers(std::vector<Followers::Entry>& row) {
  std::array<std::uint8_t, 256> counts{};
  for (const Followers::Entry& entry : row) ++counts[std::min(total_of(entry), 255)];
  int weakest = 0;
  for (std::size_t dropped = counts[0]; 4 * dropped < row.size(); dropped += counts[weakest]) ++weakest;
  if (weakest == 255) {
    const auto quartile = row.begin() + row.size() / 4;
    std::ranges::nth_element(row, quartile, {}, total_of);
    weakest = total_of(*quartile);
  }
  std::size_t kept = 0;
  for (const Followers::Entry entry : row) {
    row[kept] = {entry.item, static_cast<std::uint16_t>(entry.after - entry.after / 16),
                 static_cast<std::uint16_t>(entry.before - entry.before / 16)};
    kept += static_cast<std::size_t>(total_of(entry) > weakest);
  }
  row.resize(kept);
}

}  // namespace

Followers::Followers(const Catalog& catalog, Tables& tables, Workers& workers, bool discard_stored)
    : catalog_(catalog), workers_(workers), rows_(tables, TableTag::kFollowers) {
  rows_.open(discard_stored);
  grow();
}

Followers::Weights Followers::weights(const Cell& earlier, const Cell& later, std::size_t places) {
  if (places > kReach || earlier.disliked() || later.disliked()) return {};
  // Cells of one time stand in the order of their ids, which says nothing.
  if (later.time == earlier.time) return {5, 5};
  constexpr std::array<std::int32_t, kReach> kByPlaces = {8, 6, 4, 4, 2, 2, 2, 2};
  const bool one_visit = later.time - kHour <= earlier.time;
  return {kByPlaces[places - 1] * (one_visit ? 2 : 1), 0};
}

void Followers::note(std::span<const Cell> recent, std::size_t at, int sign) {
  for (std::size_t from = at - std::min(at, kReach); from <= at; ++from) {
    for (std::size_t to = std::max(at, from + 1); to < std::min(recent.size(), from + kReach + 2); ++to) {
      const Weights with = weights(recent[from], recent[to], to - from);
      // A pair on either side of the cell is one place closer without it.
      const Weights without = from != at && to != at ? weights(recent[from], recent[to], to - from - 1) : Weights();
      const int after = sign * (with.after - without.after), before = sign * (with.before - without.before);
      if (after == 0) continue;
      changes_.push_back({recent[from].id, recent[to].id, {after, before}});
      changes_.push_back({recent[to].id, recent[from].id, {before, after}});
    }
  }
  if (changes_.size() > 100'000) update();
}

void Followers::apply(const Change& change, std::vector<Entry>& row) const {
  Entry* entry = find_follower(row, change.item);
  if (entry == nullptr) {
    if (change.weights.after <= 0) return;
    const std::size_t room = std::min(kMostRoom, kLeastRoom + std::size_t{6} * catalog_.totals(change.row).users);
    if (row.size() >= room) make_room_among_followers(row);
    if (row.size() == row.capacity()) row.reserve(std::min(kMostRoom, row.size() + row.size() / 4 + 8));
    entry = &row.emplace_back(Entry{change.item});
  }
  if (total_of(*entry) > UINT16_MAX / 2) {
    for (Entry& each : row)
      each = {each.item, static_cast<std::uint16_t>((each.after + 1) / 2),
              static_cast<std::uint16_t>((each.before + 1) / 2)};
  }
  entry->after = static_cast<std::uint16_t>(std::max(0, entry->after + change.weights.after));
  entry->before = static_cast<std::uint16_t>(std::max(0, entry->before + change.weights.before));
  if (total_of(*entry) > 0) return;
  *entry = row.back();
  row.pop_back();
}

void Followers::update() {
  changed_rows_.clear();
  for (const Change& change : changes_) changed_rows_.push_back(&rows_.edit(change.row).values);
  // Each row's changes stay in order, in one task.
  const std::size_t tasks = changes_.size() < 2000 ? 1 : std::bit_floor(workers_.count());
  workers_.for_each(tasks, 1, [this, tasks](std::size_t task, std::size_t) {
    constexpr std::size_t kAhead = 12;
    const auto is_mine = [&](std::size_t at) {
      return at < changes_.size() && (changes_[at].row / 8 & (tasks - 1)) == task;
    };
    for (std::size_t at = 0; at < changes_.size(); ++at) {
      if (is_mine(at + kAhead)) __builtin_prefetch(changed_rows_[at + kAhead]->data());
      if (is_mine(at)) apply(changes_[at], *changed_rows_[at]);
    }
  });
  changes_.clear();
}

}  // namespace freshet
