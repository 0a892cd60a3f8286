#pragma once

#include <exception>
#include <memory>

#include "connectors/http/message.h"
#include "engine/engine.h"

namespace freshet {

// An expensive query may read a large part of the state.
enum class QueryCost { kCheap, kExpensive };

struct EngineQuery {
  QueryCost cost = QueryCost::kCheap;
  std::function<HttpResponse(const Reader&)> answer;  // May throw HttpRefusal or RequestError.
};

// Runs queries on threads of its own, beside the one that owns the engine. A round waits for the queries under way, so
// expensive ones run one at a time and for at most a fifth of the time.
class QueryQueue {
 public:
  static constexpr std::size_t kMostCheap = 1024, kMostExpensive = 32;
  // Told of a FatalError, such as a damaged store, on the thread that met it.
  using ReportFailure = std::function<void(std::exception_ptr)>;

  // `threads` are for cheap queries.
  QueryQueue(const Engine& engine, std::size_t threads, const ReportFailure& report_failure);
  // Lets the queries under way end, and refuses those that wait.
  ~QueryQueue();

  // From any thread. Throws HttpRefusal if the queue is full. A query whose client has timed out is not run.
  void submit(EngineQuery query, HttpReply reply);
  std::size_t waiting() const;

 private:
  class Lane;
  std::unique_ptr<Lane> cheap_, expensive_;
};

}  // namespace freshet
