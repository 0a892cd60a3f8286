#pragma once

#include <exception>
#include <memory>

#include "connectors/http/message.h"
#include "engine/engine.h"

namespace freshet {

// A query may throw HttpRefusal or RequestError. It may also be stopped at any Interruption::poll, and be run again.
using EngineQuery = std::function<HttpResponse(const Reader&)>;

// Runs queries on its own threads, and keeps each from delaying other queries or the engine's thread. Every query
// starts in the quick lane. A query that exceeds its lane's CPU allowance is stopped, and starts again in the next
// lane.
class QueryQueue {
 public:
  // Receives a FatalError, such as a damaged store, on the query thread that caught it.
  using ReportFailure = std::function<void(std::exception_ptr)>;

  // `threads` is the number of threads in the quick lane.
  QueryQueue(const Engine& engine, std::size_t threads, const ReportFailure& report_failure);
  // Answers the waiting queries, and the long ones that are running, with an error.
  ~QueryQueue();

  // Any thread may call this. Throws HttpRefusal if the queue is full. A query is cancelled when its request times out,
  // and a long one also when its client disconnects.
  void submit(EngineQuery query, HttpReply reply);
  std::size_t waiting() const;

 private:
  class Lane;
  // In this order, each lane is destroyed before the lane that it passes queries to.
  std::unique_ptr<Lane> longest_, long_, quick_;
};

}  // namespace freshet
