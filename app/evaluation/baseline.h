#pragma once

#include "app/evaluation/histories.h"
#include "app/evaluation/run.h"
#include "engine/reader.h"

namespace freshet::evaluation {

// The obvious rule for a target, which a list must beat to be worth its cost. It obeys the scenario's filter.
struct Baseline {
  Baseline(const SettingValues& in_force, const Protocol& protocol);

  std::string label;
  Run run;
};

// What the user has chosen or bought most, of what the request may list. For the next choice, the request's own answer
// fills it up.
List own_favourites(const Evaluation& evaluation, const Histories& histories, Id user, const Reader& reader,
                    const Request& request);

}  // namespace freshet::evaluation
