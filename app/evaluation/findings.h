#pragma once

#include "app/evaluation/comparison.h"
#include "app/evaluation/variants.h"

namespace freshet::evaluation {

struct Findings {
  std::vector<Comparison> comparisons;
  // A value for each setting that was compared, and the names of those that differ from the settings in force.
  SettingValues chosen;
  std::set<std::string> departures;
};

// The models, then the similarities, then the number of neighbours, each with the winners so far; and for a log with
// ratings, the similarities of predictions.
Findings survey(Evaluator& evaluator, const SettingValues& base);

// Every combination of the alternatives; with none, just the settings in force.
Findings compare_alternatives(Evaluator& evaluator, const SettingValues& base,
                              const std::vector<Alternatives>& compared);

}  // namespace freshet::evaluation
