#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// What a fact records. Kinds after kUntypedKind are the event types, numbered by each state as it meets them.
using FactKind = std::uint8_t;
// No cell has kDeleteKind.
inline constexpr FactKind kDeleteKind = 0, kRatingKind = 1, kDislikeKind = 2, kUntypedKind = 3;
// How facts give a cell its value.
struct Valuation {
  std::array<Hundredths, 256> weights{};  // By kind.
  // A rating beyond these counts as the nearer one.
  Hundredths least_rating = -kMaxHundredths, greatest_rating = kMaxHundredths;

  Hundredths counted(Hundredths rating) const { return std::clamp(rating, least_rating, greatest_rating); }
};

inline constexpr std::uint32_t kFullEngagement = 63;
inline std::uint32_t engagement_steps(float share) {
  return 1 + static_cast<std::uint32_t>(std::lround(share * (kFullEngagement - 1)));
}
inline float engagement_share(std::uint32_t steps) { return static_cast<float>(steps - 1) / (kFullEngagement - 1); }

// A user and an item, as the models see them.
struct Cell {
  Time time = 0;  // Of the newest live event.
  Id id = 0;      // The item in a user's history; the user in an item's audience.
  Hundredths value : 18 = 0;
  // The greatest of its events', in steps from 1 to kFullEngagement; 0 if none gives one, and for a rating.
  std::uint32_t engagement : 6 = 0;
  std::uint32_t kind : 8 = 0;  // Of the fact that gives the value.

  Cell() = default;
  Cell(Time at, Id of, Hundredths worth = 0, std::uint32_t given_by = 0, std::uint32_t steps = 0)
      : time(at), id(of), value(worth), engagement(steps), kind(given_by) {}

  bool rated() const { return kind == kRatingKind; }
  bool disliked() const { return kind == kDislikeKind; }
  bool operator==(const Cell&) const = default;
};
static_assert(sizeof(Cell) == 16 && kMaxHundredths < 1 << 17);

// One of the newest few events of one kind in a cell; only a rating has a value. Deletes and expiry take a cell's
// oldest events first, so older events of that kind can never matter again. Repeats are times and no count, so that a
// duplicate changes nothing.
using Fact = Cell;
using Facts = std::vector<Fact>;

inline constexpr std::size_t kTimesOfAType = 16;
inline std::size_t most_facts_of(FactKind kind) { return kind < kUntypedKind ? 1 : kTimesOfAType; }

// Adds the fact, and drops the oldest of its kind if there are too many. Of two events with one time, the later call
// wins, so no arrival order needs storing.
void add_fact(Facts& facts, const Fact& fact);
// Removes the facts up to and including that time.
void drop_facts_until(Facts& facts, Time time);
// Nothing if no event is live.
std::optional<Cell> cell_of(std::span<const Fact> facts, const Valuation& valuation);
// As it was given, for the facts of a rated cell.
Hundredths stored_rating(std::span<const Fact> facts);

}  // namespace freshet
