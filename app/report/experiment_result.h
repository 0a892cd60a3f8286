#pragma once

#include "app/report/confidence_sequence.h"
#include "engine/answers/outcomes.h"

namespace freshet {

// Indexed by Experiment::Goal.
inline constexpr std::array<std::string_view, 3> kGoalNames = {"purchases", "revenue", "clicks"};

struct ArmResult {
  std::string name;
  double share = 0;  // The arm's configured share of the users.
  Outcome total;
  std::array<Estimate, 3> per_user;  // Indexed by Experiment::Goal.
  // These compare the arm with the control, in the experiment's goal per user. There is a lift only if the control's
  // mean is above 0.
  std::optional<Estimate> difference, lift;
};

// An experiment's result so far. However often it is checked, equal arms get a winner in at most 5% of experiments.
struct ExperimentResult {
  enum Status : std::uint8_t { kRunning, kWinner, kTie, kUneven };
  static constexpr std::array<std::string_view, 4> kStatusNames = {"running", "winner", "tie", "uneven"};

  Experiment experiment;
  std::vector<ArmResult> arms;  // The control comes first: the experiment's own scenario, or else the first by name.
  Status status = kRunning;
  std::string winner;
  std::string verdict;  // The status as a sentence for the report.
};

ExperimentResult experiment_result(const Experiment& experiment, const std::map<std::string, ArmOutcomes>& outcomes);

inline double in_units(__int128 money) { return static_cast<double>(money) / kMoneyUnit; }
inline double revenue_of(const Outcome& outcome) { return in_units(outcome.revenue); }
// Such as "+9.8% (+2.1% to +18.0%)".
std::string lift_as_text(const Estimate& lift);

}  // namespace freshet
