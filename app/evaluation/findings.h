#pragma once

#include "app/evaluation/comparison.h"
#include "app/evaluation/variants.h"

namespace freshet::evaluation {

struct Findings {
  std::vector<Comparison> comparisons;
  // The winning value of each compared setting, and the names of the winners that differ from the current settings.
  SettingValues chosen;
  std::set<std::string> changed_names;
};

// The default comparison. It compares the models, then the similarities, then the numbers of neighbours, each stage
// using the earlier stages' winners. If the log has ratings, it also compares the similarities for predictions.
Findings survey(Evaluator& evaluator, const SettingValues& base);

// Compares every combination of the alternatives. With no alternatives, it evaluates just the current settings.
Findings compare_alternatives(Evaluator& evaluator, const SettingValues& base,
                              const std::vector<Alternatives>& compared);

}  // namespace freshet::evaluation
