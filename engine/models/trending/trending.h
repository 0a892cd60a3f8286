#pragma once

#include "engine/models/model.h"
#include "engine/models/trending/decayed_counts.h"

namespace freshet {

// Tracks what is popular now. Each cell is one vote, dated by its newest event, so repeated events add no votes and a
// delete removes the vote. Any thread may make const calls while the owner changes nothing.
class Trending final : public Model {
 public:
  // A nonzero `half_life` replaces the nearest built-in one, and the trending list then always uses it.
  Trending(const Cells& cells, Time half_life, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void end_round(const RoundChanges& changes) override;
  // Only the leaders can lag, not the counts. The lag is short because the shortest half-life's leaders change quickly.
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;
  std::size_t resident_bytes() const override { return everyone_.resident_bytes() + established_.resident_bytes(); }

  void copy_best_half_life(const Trending& other) { gains_ = other.gains_; }

  // Returns the votes of all users. They serve visitors without a history.
  const DecayedCounts& everyone() const { return everyone_; }
  // Returns the votes of established users, who have two cells or more. They serve visitors with a history, so that a
  // flood of made-up ids with one event each cannot steer those lists.
  const DecayedCounts& established() const { return established_; }
  // Returns the item's counters from established users, or from all users if it has no established user yet.
  const DecayedCounts::Counters& counters_of(ItemId item) const {
    return established_[item].empty() ? everyone_[item] : established_[item];
  }
  // Returns the index of the half-life that the trending list uses.
  std::size_t best_count() const;
  // The items that most recently got their first established user, oldest first.
  std::span<const ItemId> newcomers() const { return newcomers_; }

 private:
  DecayedCounts::ReadVotes votes_of_users_with(std::size_t least_cells) const;
  void count(const CellChange& change);
  void count_established(const Cell& cell, int sign, Time present);
  // Rewards each half-life whose top items predicted a new user's first choice. `best_count` picks the winner.
  void note_first_choice(ItemId item);

  const Cells& cells_;
  const std::optional<std::size_t> fixed_count_;
  DecayedCounts everyone_, established_;
  SingleRecord meta_;
  std::array<double, DecayedCounts::kCounts> gains_ = {0, 0, 0, 1, 0, 0};
  std::vector<ItemId> newcomers_;
  // Whether a new user arrived since the last `update`. Within a round, only new users need the leaders of `everyone_`.
  bool has_new_users_ = false;
};

}  // namespace freshet
