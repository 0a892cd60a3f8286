#pragma once

#include "app/report/confidence_sequence.h"
#include "engine/answers/outcomes.h"

namespace freshet {

// By Experiment::Goal.
inline constexpr std::array<std::string_view, 3> kGoalNames = {"purchases", "revenue", "clicks"};

struct ArmStanding {
  std::string name;
  double share = 0;  // Of the users, as it was set.
  Outcome total;
  std::array<Estimate, 3> per_user;  // By goal.
  // In the experiment's goal per user, against the control. A lift needs a control that has earned something.
  std::optional<Estimate> difference, lift;
};

// How an experiment stands. Whenever and however often one looks, equal arms get a winner in at most 5% of experiments.
struct Standing {
  enum Status : std::uint8_t { kRunning, kWinner, kTie, kUneven };
  static constexpr std::array<std::string_view, 4> kStatusNames = {"running", "winner", "tie", "uneven"};

  Experiment experiment;
  std::vector<ArmStanding> arms;  // The control comes first: the experiment's own scenario, or else the first by name.
  Status status = kRunning;
  std::string winner;
  std::string verdict;  // A sentence.
};

Standing standing_of(const Experiment& experiment, const std::map<std::string, ArmOutcomes>& outcomes);

inline double in_units(__int128 money) { return static_cast<double>(money) / kMoneyUnit; }
inline double revenue_of(const Outcome& outcome) { return in_units(outcome.revenue); }
// Such as "+9.8% (+2.1% to +18.0%)".
std::string lift_as_text(const Estimate& lift);

}  // namespace freshet
