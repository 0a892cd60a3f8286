#pragma once

#include "app/api/query_queue.h"
#include "engine/reader.h"

namespace freshet {

struct EngineQuery {
  QueryCost cost = QueryCost::kCheap;
  std::function<std::string(const Reader&)> answer;
};

// What the request asks of the reader. Throws HttpRefusal, also for a path that is no such route.
EngineQuery engine_query_of(const HttpRequest& request, const HttpTarget& target);

}  // namespace freshet
