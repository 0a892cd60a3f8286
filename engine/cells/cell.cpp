#include "engine/cells/cell.h"

#include <algorithm>

namespace freshet {

void add_fact(Facts& facts, const Fact& fact) {
  // The facts stay sorted by kind and time, so that equal cells compare equal.
  const auto first = std::ranges::find_if(facts, [&](const Fact& old) { return old.kind >= fact.kind; });
  const auto end = std::find_if(first, facts.end(), [&](const Fact& old) { return old.kind > fact.kind; });
  const auto place = std::find_if(first, end, [&](const Fact& old) { return old.time >= fact.time; });
  if (place != end && place->time == fact.time) {
    *place = fact;
  } else if (static_cast<std::size_t>(end - first) < most_facts_of(fact.kind)) {
    facts.insert(place, fact);
  } else if (place != first) {
    *std::move(first + 1, place, first) = fact;
  }
}

void drop_facts_until(Facts& facts, Time time) {
  std::erase_if(facts, [time](const Fact& fact) { return fact.time <= time; });
}

std::optional<Cell> cell_of(std::span<const Fact> facts, const Valuation& valuation) {
  std::optional<Cell> cell;
  Time newest = kNever, disliked = kNever, endorsed = kNever;
  std::uint32_t engagement = 0;
  for (const Fact& fact : facts) {
    engagement = std::max(engagement, fact.engagement);
    const Hundredths value = fact.rated() ? valuation.counted(fact.value) : valuation.weights[fact.kind];
    newest = std::max(newest, fact.time);
    if (fact.disliked()) disliked = fact.time;
    // Only a rating or a weight above 1 overrides a dislike. A mere view does not.
    if (fact.rated() || value > 100) endorsed = std::max(endorsed, fact.time);
    if (!cell || fact.rated() || (!cell->rated() && value > cell->value)) cell = Cell{0, fact.id, value, fact.kind};
  }
  if (!cell) return cell;
  if (disliked != kNever && disliked >= endorsed) cell = Cell{0, cell->id, 0, kDislikeKind};
  cell->time = newest;
  if (cell->kind >= kUntypedKind) cell->engagement = engagement;
  return cell;
}

Hundredths stored_rating(std::span<const Fact> facts) { return std::ranges::find_if(facts, &Fact::rated)->value; }

}  // namespace freshet
