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

// What the API needs from the running service. The functions are called on the server's threads, one at a time, and
// must not block.
struct ApiBackend {
  Engine* engine = nullptr;
  std::function<ServiceStatus()> status;
  // Set only by the demo. Returns false if the click cannot be accepted now.
  std::function<bool(Event)> take_click;
  std::size_t threads = 2;  // For the quick lane of queries.
  // For POST /v1/events, if http.accept_events is set.
  const Settings* settings = nullptr;
  KafkaAccess kafka;
  // The demo shop's page records what visitors do, so a real service must never serve it.
  bool has_demo_shop = false;
};

// The HTTP API and the dashboard. It starts listening before the engine exists, so that a wrong address fails at once
// and probes are answered while a large state opens. Use it from the thread that owns the engine. Queries run on other
// threads, and a FatalError in one of them is rethrown by the io_context.
class Api {
 public:
  // Does nothing if HTTP is off. Throws as HttpGuard and HttpServer do.
  Api(boost::asio::io_context& io, const HttpSettings& settings);

  // Returns the dashboard's URL, or an empty string if HTTP is off.
  std::string url() const;

  // The API answers from the backend for the lifetime of this object. The thread that destroys it must hold no Reader.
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
  // Serves the probes and the dashboard's files, which need no token. Returns nullopt for any other path.
  std::optional<HttpResponse> public_page(const std::string& name) const;
  ServiceStatus status() const;

  boost::asio::io_context& io_;
  HttpSettings settings_;
  HttpGuard guard_;
  std::mutex mutex_;  // Guards the next four members. It is never held while a query runs.
  ApiBackend backend_;
  std::unique_ptr<QueryQueue> queries_;
  std::unique_ptr<EventIntake> intake_;
  ServiceStatus::Phase phase_without_backend_ = ServiceStatus::kStarting;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace freshet
