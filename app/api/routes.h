#pragma once

#include "app/api/query_queue.h"

namespace freshet {

// What the request asks of the reader. Throws HttpRefusal, also for a path that is no such route, or RequestError.
EngineQuery engine_query_of(const HttpRequest& request, const HttpTarget& target);

}  // namespace freshet
