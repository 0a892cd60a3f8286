#pragma once

#include <exception>
#include <memory>

#include "connectors/http/message.h"
#include "engine/engine.h"

namespace freshet {

// It may throw HttpRefusal or RequestError. It may also be stopped at any Interruption::poll, and be run again.
using EngineQuery = std::function<HttpResponse(const Reader&)>;

// Runs queries on threads of its own, beside the one that owns the engine, and keeps each from delaying the others or
// the stream. Every query starts in the quick lane. One that outruns its lane's allowance starts again in the next.
class QueryQueue {
 public:
  // Told of a FatalError, such as a damaged store, on the thread that met it.
  using ReportFailure = std::function<void(std::exception_ptr)>;

  // `threads` are for the quick lane.
  QueryQueue(const Engine& engine, std::size_t threads, const ReportFailure& report_failure);
  // Refuses the queries that wait, and the long ones under way.
  ~QueryQueue();

  // From any thread. Throws HttpRefusal if the queue is full. A query ends when its client times out, and a long one
  // also when its client hangs up.
  void submit(EngineQuery query, HttpReply reply);
  std::size_t waiting() const;

 private:
  class Lane;
  std::unique_ptr<Lane> longest_, long_, quick_;  // Each ends before the one that it passes queries on to.
};

}  // namespace freshet
