#pragma once

#include <thread>
#include "engine/engine.h"
#include "tests/support/memory_store.h"
#include "tests/support/plain_model.h"

namespace freshet::testing {

// An engine on a store in memory, with the output that a consumer would hold.
class TestEngine {
 public:
  explicit TestEngine(const SettingValues& first_values = {}, EngineOptions first_options = {},
                      std::size_t threads = 1);

  // One round.
  void apply(std::vector<Event> events);
  // One round for each event, then `settle`.
  void stream(const std::vector<Event>& events);
  // Checkpoints, and opens the state again with these settings changed.
  void reopen(const SettingValues& changes = {});
  // Opens the last checkpoint.
  void crash();

  // The ids in the last published list; none for a tombstone.
  std::vector<std::string> published(ListKind kind, const std::string& id);
  std::vector<std::string> recommended(const std::string& user) { return published(ListKind::kRecommendations, user); }
  Engine& operator*() { return *engine_; }
  Engine* operator->() { return engine_.get(); }

  SettingValues values;
  EngineOptions options;
  MemoryStore store;
  LastLists output;

 private:
  Workers workers_;
  std::unique_ptr<Engine> engine_;
};

// Takes a Reader on another thread while lists are being published, and shows it with the first of them.
class ReadingSink final : public ListSink {
 public:
  ReadingSink(TestEngine& engine, std::function<void(const Reader&, const List&)> visit)
      : engine_(engine), visit_(std::move(visit)) {}

  void publish(std::span<const List> lists) override {
    if (!lists.empty()) std::thread([&] { visit_(engine_->reader(), lists.front()); }).join();
  }

 private:
  TestEngine& engine_;
  const std::function<void(const Reader&, const List&)> visit_;
};

// Events from `user item what [seconds]; ...`, where `what` is a type or a rating and `-` stands for no id.
// `hide` and `show` set an item's availability.
std::vector<Event> events_from(const std::string& lines);

}  // namespace freshet::testing
