#include "engine/models/transitions/transition_counts.h"

#include <numeric>

namespace freshet {
namespace {

// These bound the memory for pending changes. A typical round of 50,000 events stays below the first limit, so it can
// be counted in the background while the other models update.
constexpr std::size_t kMostNotedCells = 750'000, kMostNotedChanges = 200'000;
constexpr std::size_t kFewestStepsWorthAThread = 200;
// An item with more users has more distinct successors, so its row gets more room.
constexpr std::size_t kRoomPerUser = 6;
// Once an entry exceeds this weight, the whole row is halved, so that weights fit in 16 bits and keep their
// proportions.
constexpr int kHeaviestEntry = 4000;

int total_of(const TransitionCounts::Entry& entry) { return entry.after + entry.before; }

// Reduces the weights by one part in 2^shift. This never takes a weight to 0.
TransitionCounts::Entry decayed_entry(TransitionCounts::Entry entry, int shift) {
  entry.after -= entry.after >> shift;
  entry.before -= entry.before >> shift;
  entry.next -= entry.next >> shift;
  return entry;
}

// Sorts the row and drops its weakest quarter. The rest decay a little, so that new items can displace those that are
// no longer chosen.
void make_room_in_row(std::vector<TransitionCounts::Entry>& row) {
  // A counting sort, on a scale that is finer for small weights.
  constexpr int kSteps = 128;
  const auto step_of = [](const TransitionCounts::Entry& entry) {
    return kSteps - 1 -
           static_cast<int>((std::bit_cast<std::uint32_t>(static_cast<float>(total_of(entry))) >> 20) - (127 << 3));
  };
  std::array<std::uint8_t, kSteps + 1> starts{};
  for (const TransitionCounts::Entry& entry : row) ++starts[step_of(entry) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<TransitionCounts::Entry, TransitionCounts::kMostRoom> sorted;
  for (const TransitionCounts::Entry& entry : row) sorted[starts[step_of(entry)]++] = decayed_entry(entry, 4);
  row.assign(sorted.begin(), sorted.begin() + row.size() * 3 / 4);
}

}  // namespace

TransitionCounts::TransitionCounts(const Cells& cells, std::size_t min_support, Tables& tables, Workers& workers,
                                   bool discard_stored)
    : catalog_(cells.catalog()),
      min_users_(std::min(min_support, kMostUsers / 2)),

      rows_(tables, TableTag::kTransitionCounts),
      counting_(workers) {
  rows_.open(discard_stored);
  grow();
  for (ItemId item = 0; item < catalog_.size(); ++item)
    shared_counts_[item] = std::ranges::count_if(of(item), [this](const Entry& entry) { return is_shared(entry); });
}

void TransitionCounts::grow() {
  rows_.grow(catalog_.size());
  shared_counts_.resize(catalog_.size());
}

TransitionCounts::Weights TransitionCounts::weights(const Cell& earlier, const Cell& later, std::size_t places) {
  if (places > kReach || earlier.disliked() || later.disliked()) return {};
  // Cells with the same time are sorted by item id, not by their real order, so both directions get the same weight.
  if (later.time == earlier.time) return {5, 5, 0, 1};
  constexpr std::array<std::int8_t, kReach> kByPlaces = {8, 6, 4, 4, 2, 2, 2, 2};
  const bool one_visit = later.time - kHour <= earlier.time;
  const auto after = static_cast<std::int8_t>(kByPlaces[places - 1] * (one_visit ? 2 : 1));
  return {after, 0, places == 1 ? after : std::int8_t{0}, 1};
}

void TransitionCounts::apply(const Delta& delta) {
  static_assert(kReach + 1 <= SequenceChange::kContext);
  grow();
  const auto offset = static_cast<std::uint32_t>(sequences_.size());
  for (const SequenceChange& step : delta.steps)
    steps_.push_back({step.user, step.sign, offset + step.first, offset + step.at, offset + step.end});
  sequences_.insert(sequences_.end(), delta.sequences.begin(), delta.sequences.end());
  if (sequences_.size() > kMostNotedCells) count_steps();
}

void TransitionCounts::note(std::span<const Cell> recent, std::size_t at, int sign) {
  for (std::size_t from = at - std::min(at, kReach); from <= at; ++from) {
    for (std::size_t to = std::max(at, from + 1); to < std::min(recent.size(), from + kReach + 2); ++to) {
      const Weights with = weights(recent[from], recent[to], to - from);
      // Without the changed cell, two cells on opposite sides of it are one place closer.
      const Weights without = from != at && to != at ? weights(recent[from], recent[to], to - from - 1) : Weights();
      const auto change = [&](std::int8_t Weights::*part) {
        return static_cast<std::int8_t>(sign * (with.*part - without.*part));
      };
      const std::int8_t after = change(&Weights::after), before = change(&Weights::before),
                        users = change(&Weights::users);
      if (after == 0) continue;
      changes_.push_back({recent[from].id, recent[to].id, {after, before, change(&Weights::next), users}});
      changes_.push_back({recent[to].id, recent[from].id, {before, after, 0, users}});
    }
  }
  if (changes_.size() > kMostNotedChanges) apply_changes();
}

void TransitionCounts::apply(const ChangedRow& changed) {
  std::uint8_t* const places = places_.data();
  std::vector<Entry>& row = *changed.entries;
  const auto index = [&] {
    std::uint8_t place = 0;
    for (const Entry entry : std::span(row)) places[entry.item] = place++;
  };
  index();
  std::size_t in_order = SIZE_MAX;  // The first position that needs repartitioning, or SIZE_MAX if none does.
  const std::size_t shared = shared_counts_[changed.item];
  const std::size_t room = std::min(kMostRoom, kLeastRoom + kRoomPerUser * catalog_.totals(changed.item).users);
  for (const Change& change : std::span(grouped_).subspan(changed.first, changed.end - changed.first)) {
    if (places[change.item] >= row.size() || row[places[change.item]].item != change.item) {
      if (change.weights.after <= 0) continue;
      if (row.size() >= room) {
        make_room_in_row(row);
        index();
        in_order = 0;
      }
      if (row.size() == row.capacity()) row.reserve(std::min(kMostRoom, row.size() + row.size() / 4 + 8));
      places[change.item] = static_cast<std::uint8_t>(row.size());
      row.push_back({change.item});
    }
    Entry& entry = row[places[change.item]];
    if (total_of(entry) > kHeaviestEntry) {
      for (Entry& each : row) each = decayed_entry(each, 1);
    }
    entry.after = std::max<int>(0, entry.after + change.weights.after);
    entry.before = std::max<int>(0, entry.before + change.weights.before);
    entry.next = std::clamp<int>(entry.next + change.weights.next, 0, entry.after);
    entry.users = std::clamp<int>(entry.users + change.weights.users, 0, kMostUsers);
    if (const std::size_t place = places[change.item]; is_shared(entry) != (place < shared))
      in_order = std::min({in_order, place, shared});
    if (total_of(entry) > 0) continue;
    row.erase(row.begin() + places[change.item]);
    index();
    in_order = 0;
  }
  if (in_order != SIZE_MAX) put_shared_first(changed, in_order);
}

// Moves the entries with `min_support` users to the front. The partition is stable.
void TransitionCounts::put_shared_first(const ChangedRow& changed, std::size_t from) {
  std::vector<Entry>& row = *changed.entries;
  std::array<Entry, kMostRoom> others;
  std::size_t shared = from, other = 0;
  for (const Entry entry : std::span(row).subspan(from)) {
    others[other] = entry;
    row[shared] = entry;
    shared += static_cast<std::size_t>(is_shared(entry));
    other += static_cast<std::size_t>(!is_shared(entry));
  }
  std::copy_n(others.begin(), other, row.begin() + shared);
  shared_counts_[changed.item] = static_cast<std::uint8_t>(shared);
}

Steps TransitionCounts::update(const Budget& /*budget*/) {
  counting_.start([this] { count_steps(); }, steps_.size() >= kFewestStepsWorthAThread && rows_.lend());
  co_return;
}

void TransitionCounts::join() {
  counting_.join();
  rows_.take_back();
}

void TransitionCounts::count_steps() {
  for (const SequenceChange& step : steps_)
    note(std::span(sequences_).subspan(step.first, step.end - step.first), step.at - step.first, step.sign);
  apply_changes();
  steps_.clear();
  sequences_.clear();
}

void TransitionCounts::apply_changes() {
  // A counting sort by row, which keeps each row's changes in order.
  cursors_.resize(catalog_.size());
  for (const Change& change : changes_) {
    if (cursors_[change.row]++ == 0) changed_rows_.push_back({change.row});
  }
  std::uint32_t total = 0;
  for (std::size_t at = 0; at < changed_rows_.size(); ++at) {
    prefetch_row(changed_rows_[std::min(at + kLookAhead, changed_rows_.size() - 1)].item);
    ChangedRow& changed = changed_rows_[at];
    changed.entries = &rows_.edit(changed.item).values;
    changed.first = total;
    changed.end = total += std::exchange(cursors_[changed.item], total);
  }
  grouped_.resize(total);
  for (const Change& change : changes_) grouped_[cursors_[change.row]++] = change;
  for (const ChangedRow& changed : changed_rows_) cursors_[changed.item] = 0;

  places_.resize(catalog_.size());
  for (std::size_t at = 0; at < changed_rows_.size(); ++at) {
    if (at + 4 < changed_rows_.size()) {
      prefetch_line(changed_rows_[at + 4].entries);
      prefetch_all(*changed_rows_[at + 2].entries);
    }
    apply(changed_rows_[at]);
  }
  changes_.clear();
  changed_rows_.clear();
}

// Which entries were dropped for lack of room depends on the order of the events, so the counts cannot be recomputed.
// This checks only that no entry refers to an item without users.
void TransitionCounts::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  const auto is_dead = [this](ItemId item) { return catalog_.totals(item).users == 0; };
  for (ItemId item = 0; item < catalog_.size(); ++item) {
    if (!of(item).empty() && (is_dead(item) || std::ranges::any_of(of(item), is_dead, &Entry::item)))
      differences.push_back("the transition counts of item " + std::string(catalog_.name(item)) + " outlast a cell");
  }
}

}  // namespace freshet
