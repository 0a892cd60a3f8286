#pragma once

#include "app/api/query_queue.h"

namespace freshet {

// Routes the request to its query. Throws RequestError or HttpRefusal, the latter also for an unknown path.
EngineQuery engine_query_of(const HttpRequest& request, const HttpTarget& target);

}  // namespace freshet
