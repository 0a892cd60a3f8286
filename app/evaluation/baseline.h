#pragma once

#include "app/evaluation/histories.h"
#include "app/evaluation/run.h"
#include "engine/reader.h"

namespace freshet::evaluation {

// A simple rule, such as popularity, that a model must beat to be worth its cost. It obeys the scenario's filter.
struct Baseline {
  Baseline(const SettingValues& in_force, const Protocol& protocol);

  std::string label;
  Run run;
};

// Lists the items that the user has chosen or bought most often, among those that the request allows. For
// Target::kNextChoice, the engine's answer to the request fills the rest of the list.
List own_favourites(const Evaluation& evaluation, const Histories& histories, Id user, const Reader& reader,
                    const Request& request);

}  // namespace freshet::evaluation
