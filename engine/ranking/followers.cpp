#include "engine/ranking/followers.h"

namespace freshet {
namespace {

int total_of(const Followers::Entry& entry) { return entry.after + entry.before; }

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
    : catalog_(catalog), workers_(workers), rows_(tables, TableTag::kFollowers), places_(workers.count()) {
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
  if (changes_.size() > 200'000) update();
}

void Followers::apply(const ChangedRow& changed, std::vector<std::uint8_t>& places) const {
  std::vector<Entry>& row = *changed.entries;
  const auto index = [&] {
    std::uint8_t place = 0, *const by_item = places.data();
    for (const Entry entry : std::span(row)) by_item[entry.item] = place++;
  };
  index();
  const std::size_t room = std::min(kMostRoom, kLeastRoom + std::size_t{6} * catalog_.totals(changed.item).users);
  for (const Change& change : std::span(grouped_).subspan(changed.first, changed.end - changed.first)) {
    if (places[change.item] >= row.size() || row[places[change.item]].item != change.item) {
      if (change.weights.after <= 0) continue;
      if (row.size() >= room) {
        make_room_among_followers(row);
        index();
      }
      if (row.size() == row.capacity()) row.reserve(std::min(kMostRoom, row.size() + row.size() / 4 + 8));
      places[change.item] = static_cast<std::uint8_t>(row.size());
      row.push_back({change.item});
    }
    Entry& entry = row[places[change.item]];
    if (total_of(entry) > UINT16_MAX / 2) {
      for (Entry& each : row)
        each = {each.item, static_cast<std::uint16_t>((each.after + 1) / 2),
                static_cast<std::uint16_t>((each.before + 1) / 2)};
    }
    entry.after = static_cast<std::uint16_t>(std::max(0, entry.after + change.weights.after));
    entry.before = static_cast<std::uint16_t>(std::max(0, entry.before + change.weights.before));
    if (total_of(entry) > 0) continue;
    places[row.back().item] = places[change.item];
    entry = row.back();
    row.pop_back();
  }
}

void Followers::update() {
  // A counting sort by row, which keeps each row's changes in order.
  cursors_.resize(catalog_.size());
  for (const Change& change : changes_) {
    if (cursors_[change.row]++ == 0) changed_rows_.push_back({change.row, &rows_.edit(change.row).values});
  }
  std::uint32_t total = 0;
  for (ChangedRow& changed : changed_rows_) {
    changed.first = total;
    changed.end = total += std::exchange(cursors_[changed.item], total);
  }
  grouped_.resize(total);
  for (const Change& change : changes_) grouped_[cursors_[change.row]++] = change;
  for (const ChangedRow& changed : changed_rows_) cursors_[changed.item] = 0;

  workers_.for_each(changed_rows_.size(), 128, [this](std::size_t at, std::size_t worker) {
    __builtin_prefetch(changed_rows_[std::min(at + 4, changed_rows_.size() - 1)].entries);
    places_[worker].resize(catalog_.size());
    apply(changed_rows_[at], places_[worker]);
  });
  changes_.clear();
  changed_rows_.clear();
}

}  // namespace freshet
