#pragma once

#include "engine/ranking/decayed_counts.h"

namespace freshet {

// What is popular now. A cell is one vote, dated by its newest event, so repeats add nothing and deletes take it back.
// Any thread may make const calls while the owner changes nothing.
class Trending {
 public:
  // A half-life other than 0 replaces the nearest built-in one, and is the one that the trending list uses.
  Trending(const Interactions& cells, Time half_life, Tables& tables, bool discard_stored);

  void grow();
  // As CellObserver::cell_changed, with the user's history as it is afterwards.
  void note(const History& history, const std::optional<Cell>& before, const std::optional<Cell>& after);
  void note_eligibility(ItemId item);
  // A new user's first choice, which shows the half-life that serves new users best.
  void note_first_choice(ItemId item);
  void copy_best_half_life(const Trending& other) { gains_ = other.gains_; }
  // Brings the leaders up to date.
  void update();

  // Of all users: for those of whom nothing is known.
  const DecayedCounts& everyone() const { return everyone_; }
  // Of the users with two cells or more: for everyone else, whom a flood of ids with one event each must not steer.
  const DecayedCounts& established() const { return established_; }
  // Which of their counts makes the trending list.
  std::size_t best_count() const;
  // The items that most recently got their first established user, oldest first.
  std::span<const ItemId> newcomers() const { return newcomers_; }
  std::size_t resident_bytes() const { return everyone_.resident_bytes() + established_.resident_bytes(); }

 private:
  DecayedCounts::ReadVotes votes_of_users_with(std::size_t least_cells) const;
  void count_established(const Cell& cell, int sign);

  const Interactions& cells_;
  const std::optional<std::size_t> fixed_count_;
  DecayedCounts everyone_, established_;
  SingleRecord meta_;
  std::array<double, DecayedCounts::kCounts> gains_ = {0, 0, 0, 1, 0, 0};
  std::vector<ItemId> newcomers_;
};

}  // namespace freshet
