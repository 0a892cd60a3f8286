#pragma once

#include "engine/answers/queries.h"

namespace freshet {

// Warns of the events that the engine has dropped for their times since `told`. False if there are none.
bool warn_of_dropped_events(const EngineStats& stats, const EngineStats& told, Time window);

std::string missing_rate_warning(const std::string& currency);

}  // namespace freshet
