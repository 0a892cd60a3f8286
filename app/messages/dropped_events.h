#pragma once

#include "engine/answers/queries.h"

namespace freshet {

// Warns of events that the engine has dropped because of their times, and of currencies without a rate, since the stats
// `told`. Returns whether it logged anything.
bool warn_of_dropped_events(const EngineStats& stats, const EngineStats& told, Time window);

std::string missing_rate_warning(const std::string& currency);

}  // namespace freshet
