#pragma once

#include <mutex>

#include "app/api/event_intake.h"
#include "app/api/query_queue.h"
#include "app/service/status.h"
#include "connectors/http/guard.h"
#include "connectors/http/server.h"
#include "engine/engine.h"

namespace boost::asio {
class io_context;
}

namespace freshet {

// What the API answers from. The functions are called on the server's thread, and must not block.
struct ApiBackend {
  Engine* engine = nullptr;
  std::function<ServiceStatus()> status;
  // Only the demo has it. False if the click cannot be taken now.
  std::function<bool(Event)> take_click;
  std::size_t threads = 2;  // For the quick lane of queries.
  // For POST /v1/events, if http.accept_events is set.
  const Settings* settings = nullptr;
  KafkaAccess kafka;
  // Its page records what visitors do, so no real service may have it.
  bool has_demo_shop = false;
};

// The HTTP API and the dashboard. It listens before there is an engine, so that a wrong address fails at once and
// probes are answered while a large state opens. For the thread that owns the engine. Queries run on other threads;
// a FatalError that one of them meets is thrown again by the context.
class Api {
 public:
  // Does nothing if HTTP is off. Throws as HttpGuard and HttpServer do.
  Api(boost::asio::io_context& io, const HttpSettings& settings);

  // Of the dashboard; empty if HTTP is off.
  std::string url() const;

  // The API answers from the backend while this lives. The thread that ends it must hold no Reader.
  class Serving {
   public:
    Serving(Api& api, ApiBackend backend);
    Serving(const Serving&) = delete;
    ~Serving();

   private:
    Api& api_;
  };

 private:
  void handle(const HttpRequest& request, const HttpReply& reply, const HttpCounts& counts);
  void accept_events(const HttpRequest& request, const HttpTarget& target, const HttpReply& reply);
  // What needs no token. Nothing for any other path.
  std::optional<HttpResponse> public_page(const std::string& name) const;
  ServiceStatus status() const;

  boost::asio::io_context& io_;
  HttpSettings settings_;
  HttpGuard guard_;
  std::mutex mutex_;  // For the next four. Never held while a query runs.
  ApiBackend backend_;
  std::unique_ptr<QueryQueue> queries_;
  std::unique_ptr<EventIntake> intake_;
  ServiceStatus::Phase phase_without_backend_ = ServiceStatus::kStarting;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace freshet
