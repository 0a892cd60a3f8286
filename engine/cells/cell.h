#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// What kind of event a fact records. Kinds after kUntypedKind are the event types, which each state numbers as it first
// sees them.
using FactKind = std::uint8_t;
// kDeleteKind never appears in a cell.
inline constexpr FactKind kDeleteKind = 0, kRatingKind = 1, kDislikeKind = 2, kUntypedKind = 3;
// The rules by which a cell's facts give it a value.
struct Valuation {
  std::array<Hundredths, 256> weights{};  // Indexed by FactKind.
  // Ratings are clamped to this range.
  Hundredths least_rating = -kMaxHundredths, greatest_rating = kMaxHundredths;

  Hundredths counted(Hundredths rating) const { return std::clamp(rating, least_rating, greatest_rating); }
};

inline constexpr std::uint32_t kFullEngagement = 63;
inline std::uint32_t engagement_steps(float share) {
  return 1 + static_cast<std::uint32_t>(std::lround(share * (kFullEngagement - 1)));
}
inline float engagement_share(std::uint32_t steps) { return static_cast<float>(steps - 1) / (kFullEngagement - 1); }

// One entry of the user-item matrix: the summary of one user's live events on one item. The models learn from cells.
struct Cell {
  Time time = 0;  // The time of the newest live event.
  Id id = 0;      // The item, if the cell is in a user's history, or the user, if it is in an item's list.
  Hundredths value : 18 = 0;
  // The greatest engagement among the events, in steps from 1 to kFullEngagement. It is 0 if no event has one, and for
  // a rating.
  std::uint32_t engagement : 6 = 0;
  std::uint32_t kind : 8 = 0;  // The kind of the fact that gives the value.

  Cell() = default;
  Cell(Time at, Id of, Hundredths worth = 0, std::uint32_t given_by = 0, std::uint32_t steps = 0)
      : time(at), id(of), value(worth), engagement(steps), kind(given_by) {}

  bool rated() const { return kind == kRatingKind; }
  bool disliked() const { return kind == kDislikeKind; }
  bool operator==(const Cell&) const = default;
};
static_assert(sizeof(Cell) == 16 && kMaxHundredths < 1 << 17);

// A fact is one stored event of a cell; only a rating has a value. A cell keeps just the newest few facts of each kind.
// Deletes and expiry remove the oldest events first, so older ones can never matter again. Repeats are stored as times
// and not as a count, so that a duplicate changes nothing.
using Fact = Cell;
using Facts = std::vector<Fact>;

inline constexpr std::size_t kTimesOfAType = 16;
inline std::size_t most_facts_of(FactKind kind) { return kind < kUntypedKind ? 1 : kTimesOfAType; }

// Adds the fact, and drops the oldest of its kind if there are too many. If a fact has the same kind and time as an
// earlier one, it replaces that one, so the order of arrival need not be stored.
void add_fact(Facts& facts, const Fact& fact);
// Removes the facts up to and including that time.
void drop_facts_until(Facts& facts, Time time);
// Computes the cell from its facts. Returns nothing if there are none.
std::optional<Cell> cell_of(std::span<const Fact> facts, const Valuation& valuation);
// Returns the rating before clamping. The facts must include a rating.
Hundredths stored_rating(std::span<const Fact> facts);

}  // namespace freshet
