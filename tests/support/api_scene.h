#pragma once

#include <gmock/gmock.h>

#include <utility>

// Asio needs <utility> before it.
#include <boost/asio/io_context.hpp>
#include <latch>
#include <thread>

#include "app/api/api.h"
#include "tests/support/http_client.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {

// The API on a small engine. The test's thread is the engine's.
struct ApiScene : ListSink {
  explicit ApiScene(const HttpSettings& http = {.port = 0}, const SettingValues& values = {}, KafkaAccess access = {})
      : settings(Settings::from(values)), kafka(std::move(access)), api(io, http) {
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
    serve();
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

  void serve() {
    const auto status_now = [this] {
      const std::lock_guard lock(mutex);
      return status;
    };
    serving.emplace(api, ApiBackend{.engine = &engine, .status = status_now, .settings = &settings, .kafka = kafka});
  }
  HttpAnswer get(const std::string& target, const Headers& headers = {}) const {
    return http_get(port, target, headers);
  }
  HttpAnswer post(const std::string& target, const std::string& body, const Headers& headers = {}) const {
    return http_post(port, target, body, headers);
  }

  Settings settings;
  KafkaAccess kafka;
  MemoryStore store;
  Workers workers{1};
  Engine engine{settings.engine, store, workers};
  std::mutex mutex;
  ServiceStatus status{.phase = ServiceStatus::kRunning, .caught_up = true};
  boost::asio::io_context io{1};
  Api api;
  int port = http_port_in(api.url());
  std::optional<Api::Serving> serving;
};

// While it lives, the engine is in the middle of a change, as when Kafka takes no output.
class StuckEngine : ListSink {
 public:
  explicit StuckEngine(Engine& engine)
      : thread_([this, &engine] {
          engine.republish(std::vector<ListKey>{{ListKind::kTrending, "all"}}, *this);
        }) {
    stuck_.wait();
  }
  ~StuckEngine() override { freed_.count_down(); }

 private:
  void publish(std::span<const List>) override {
    stuck_.count_down();
    freed_.wait();
  }

  std::latch stuck_{1}, freed_{1};
  std::jthread thread_;
};

// Six products, and a week in which `home` was shown, clicked and bought from.
inline std::vector<Event> small_shop() {
  std::vector<Event> events;
  for (int item = 0; item < 6; ++item) {
    const ItemDetails details{.title = (item % 2 == 0 ? "Blue mug " : "Red mug ") + std::to_string(item),
                              .attributes = {{"price", AttributeValue::spelled(std::to_string(10 + item) + ".99")},
                                             {"brand", AttributeValue::text(item < 3 ? "Acme" : "Zenith")}}};
    events.push_back({.action = Action::kDescribeItem,
                      .item = "i" + std::to_string(item),
                      .details = std::make_shared<ItemDetails>(details)});
  }
  for (Time day = 1; day <= 7; ++day) {
    const std::string user = "shopper" + std::to_string(day);
    events.push_back(
        {.action = Action::kImpression, .user = user, .item = "i1", .time = day * kDay, .scenario = "home"});
    events.push_back({.user = user, .item = "i1", .type = "click", .time = day * kDay + 1, .scenario = "home"});
    events.push_back({.user = user, .item = "i1", .type = "purchase", .time = day * kDay + 2, .value = 125'000});
  }
  return events;
}

}  // namespace freshet::testing
