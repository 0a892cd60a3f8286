#pragma once

#include <gmock/gmock.h>

#include <utility>

// Asio needs <utility> before it.
#include <boost/asio/io_context.hpp>
#include <future>

#include "app/api/api.h"
#include "tests/support/http_client.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {

// The API on a small engine. The test's thread is the engine's, and runs queries only inside `get` and `post`.
struct ApiScene : ListSink {
  explicit ApiScene(const HttpSettings& http = {.port = 0}, const EngineSettings& settings = {})
      : engine(settings, store, workers), api(io, http) {
    Batch batch;
    for (int user = 0; user < 12; ++user) {
      for (int item = user % 4; item < user % 4 + 5; ++item) {
        batch.events.push_back({.user = "u" + std::to_string(user),
                                .item = "i" + std::to_string(item),
                                .rating = 100 * (2 + (user + item) % 4),
                                .time = static_cast<Time>(batch.events.size()) * kMinute});
      }
    }
    const auto tags = std::make_shared<ItemDetails>(ItemDetails{.tags = std::vector<std::string>{"late night"}});
    batch.events.push_back({.action = Action::kDescribeItem, .item = "i7", .details = tags});
    apply(batch.events);
  }

  void publish(std::span<const List>) override {}
  void apply(const std::vector<Event>& events) {
    engine.apply({events, events.size()}, *this);
    engine.settle(*this);
  }
  void set_status(const ServiceStatus& next) {
    const std::lock_guard lock(mutex);
    status = next;
  }

  HttpAnswer serve(std::future<HttpAnswer> answer) {
    while (answer.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready) {
      io.restart();
      io.poll();
    }
    return answer.get();
  }
  HttpAnswer get(const std::string& target, const Headers& headers = {}) {
    return serve(std::async(std::launch::async, [&] { return http_get(port, target, headers); }));
  }
  HttpAnswer post(const std::string& target, const std::string& body, const Headers& headers = {}) {
    return serve(std::async(std::launch::async, [&] { return http_post(port, target, body, headers); }));
  }

  MemoryStore store;
  Workers workers{1};
  Engine engine;
  std::mutex mutex;
  ServiceStatus status{.phase = ServiceStatus::kRunning, .caught_up = true};
  boost::asio::io_context io{1};
  Api api;
  int port = http_port_in(api.url());
  std::optional<Api::Serving> serving{std::in_place, api, ApiBackend{&engine, [this] {
                                                                       const std::lock_guard lock(mutex);
                                                                       return status;
                                                                     }}};
};

}  // namespace freshet::testing
