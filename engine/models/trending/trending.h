#pragma once

#include "engine/models/model.h"
#include "engine/models/trending/decayed_counts.h"

namespace freshet {

// What is popular now. A cell is one vote, dated by its newest event, so repeats add nothing and deletes take it back.
// Any thread may make const calls while the owner changes nothing.
class Trending final : public Model {
 public:
  // A half-life other than 0 replaces the nearest built-in one, and is the one that the trending list uses.
  Trending(const Cells& cells, Time half_life, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  void update(const Budget& budget) override;
  void end_round(const RoundChanges& changes) override;
  // The counts never lag; the leaders of the shortest half-life change quickly.
  std::size_t tolerated_lag() const override { return Budget::kLagOfOtherModels; }
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;
  std::size_t resident_bytes() const override { return everyone_.resident_bytes() + established_.resident_bytes(); }

  void copy_best_half_life(const Trending& other) { gains_ = other.gains_; }

  // Of all users: for those of whom nothing is known.
  const DecayedCounts& everyone() const { return everyone_; }
  // Of the users with two cells or more: for everyone else, whom a flood of ids with one event each must not steer.
  const DecayedCounts& established() const { return established_; }
  // Those of established users, or for an item that has none yet, those of the others.
  const DecayedCounts::Counters& counters_of(ItemId item) const {
    return established_[item].empty() ? everyone_[item] : established_[item];
  }
  // Which of their counts makes the trending list.
  std::size_t best_count() const;
  // The items that most recently got their first established user, oldest first.
  std::span<const ItemId> newcomers() const { return newcomers_; }

 private:
  DecayedCounts::ReadVotes votes_of_users_with(std::size_t least_cells) const;
  void count(const CellChange& change);
  void count_established(const Cell& cell, int sign, Time present);
  // A new user's first choice shows the half-life that serves new users best.
  void note_first_choice(ItemId item);

  const Cells& cells_;
  const std::optional<std::size_t> fixed_count_;
  DecayedCounts everyone_, established_;
  SingleRecord meta_;
  std::array<double, DecayedCounts::kCounts> gains_ = {0, 0, 0, 1, 0, 0};
  std::vector<ItemId> newcomers_;
  bool has_new_users_ = false;  // Since the last `update`. Within a round, only they look at the leaders of everyone.
};

}  // namespace freshet
