#pragma once

#include <memory>

#include "connectors/http/message.h"

namespace boost::asio {
class io_context;
}

namespace freshet {

// An expensive query may read a large part of the state.
enum class QueryCost { kCheap, kExpensive };

// Carries queries to the thread that runs the context and owns the engine. Each is a handler of its own, so the stream
// gets its turn between them; expensive ones run one at a time and take at most a fifth of that thread's time.
class QueryQueue {
 public:
  static constexpr std::size_t kMostCheap = 1024, kMostExpensive = 32;

  explicit QueryQueue(boost::asio::io_context& io);
  // On the engine's thread. Drops what waits.
  ~QueryQueue();

  // From any thread. Throws HttpRefusal if the queue is full; the query may throw it too. A query whose client has
  // timed out is not run.
  void submit(QueryCost cost, std::function<HttpResponse()> query, HttpReply reply);
  std::size_t waiting() const;

 private:
  class Lane;
  std::shared_ptr<Lane> cheap_, expensive_;
};

}  // namespace freshet
