#pragma once

#include "app/settings/settings.h"
#include "engine/engine.h"
#include "tests/unit/simulation/fake_kafka.h"

namespace freshet::testing {

// What a simulation sends, and what must come of it.
class Traffic {
 public:
  // Ratings and deletes are held against a recomputation, and a shop's events and catalogue against an engine that met
  // no fault.
  enum class Kind : std::uint8_t { kRatings, kShop };

  Traffic(Kind kind, std::uint64_t seed, std::size_t count, FakeTopics& topics, Fate& fate);

  bool is_shop() const { return kind_ == Kind::kShop; }
  Settings settings() const;
  // One of a shop's sets of scenarios; otherwise none.
  SettingValues some_scenarios();

  // Now and then with a bad record. The input gains a partition halfway.
  void send_next();
  const std::vector<Event>& sent() const { return sent_; }
  bool done() const { return sent_.size() == events_.size(); }

  // At rest: how the engines, the output and the dead letters differ from what must be.
  std::vector<std::string> differences(const std::vector<const Engine*>& engines) const;

 private:
  Partition partition_for(const Event& event);

  const Kind kind_;
  FakeTopics& topics_;
  Fate& fate_;
  const std::vector<Event> events_;
  std::vector<Event> sent_;
  std::vector<std::string> bad_records_;
  std::map<std::string, Partition, std::less<>> partition_of_key_;
};

}  // namespace freshet::testing
