#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "app/service/service_loop.h"
#include "connectors/formats/event_json.h"
#include "tests/support/stream_check.h"
#include "tests/unit/simulation/mortal_store.h"
#include "tests/unit/simulation/seeds.h"

namespace freshet::testing {
namespace {

struct CrashCounts {
  std::size_t crashes = 0, at_start = 0, with_output_in_flight = 0, with_commit_in_flight = 0, restores = 0;
};

// The real loop and engine through one seeded schedule of arrivals, delays, crashes and restores.
class CrashSchedule {
 public:
  CrashSchedule(std::uint64_t seed, PlantedFault fault, CrashCounts& counts)
      : fate_(seed), fault_(fault), counts_(counts), events_(churning_events(seed, 40, 10, 20)) {
    settings_.kafka.inputs = {"in"};
    settings_.kafka.output = "out";
    settings_.erasure_deadline = kSecond;
  }

  std::vector<std::string> run() {
    // Two lives after the last event, so that some crashes strike a service that has nothing left to read.
    for (int spare_lives = 2; spare_lives > 0; spare_lives -= sent_ == events_.size() ? 1 : 0) {
      fate_.calls_to_live = 1 + static_cast<std::int64_t>(fate_.below(fate_.one_in(5) ? 20 : 400));
      live(false);
      if (fate_.one_in(4)) topics_.compact("out");
      if (fate_.one_in(6)) backup_ = store_.durable;
      if (fate_.one_in(16)) {
        store_.committed = store_.durable = backup_;
        ++counts_.restores;
      }
    }
    // A straggler is found only by a start or a write after it, so the last run has none.
    FakeBroker(topics_, fate_, fault_).crash();
    fate_.calls_to_live = -1;
    live(true);

    std::vector<std::string> faults = topic_differences(topics_.last_values("out"), events_);
    if (seq_ != events_.size() + bad_records_.size()) faults.push_back(fmt::format("{} records took effect", seq_));
    for (const std::string& record : bad_records_) {
      if (std::ranges::count(topics_.dead_letters, record) == 0) faults.push_back("no dead letter for " + record);
    }
    return faults;
  }

 private:
  void live(bool until_end) {
    settings_.max_batch_records = 1 + fate_.below(12);
    settings_.checkpoint_interval = static_cast<Time>(10 + fate_.below(600)) * kMillisecond;
    FakeBroker broker(topics_, fate_, fault_);
    bool started = false;
    try {
      Engine engine(settings_.engine, store_, workers_, {.memory_bytes = 64 * kMiB});
      ServiceLoop loop({engine, store_, workers_, settings_}, broker, fate_, {.until_end = until_end});
      started = true;
      for (int steps = 0; !loop.finished(); ++steps) {
        if (steps > 100'000) {
          throw std::logic_error(fmt::format("the service never ends: lag {}, {} lists wait", loop.status().lag,
                                             engine.stats().waiting_lists));
        }
        if (fate_.one_in(3)) send_next();
        if (!until_end && fate_.one_in(300)) loop.stop();
        fate_.now += kMillisecond + static_cast<Time>(fate_.below(loop.step() + 1));
      }
      seq_ = engine.stats().seq;
      while (broker.buffered() > 0) broker.poll([](std::int32_t, std::int64_t) {});
    } catch (const SimulatedCrash&) {
      ++counts_.crashes;
      counts_.at_start += started ? 0 : 1;
      counts_.with_output_in_flight += broker.crash() > 0 ? 1 : 0;
      counts_.with_commit_in_flight += store_.lose_power() ? 1 : 0;
    }
  }

  void send_next() {
    if (sent_ == events_.size()) return;
    if (sent_ == events_.size() / 2) input_partitions_ = 3;
    const Partition partition{"in", static_cast<std::int32_t>(fate_.below(input_partitions_))};
    if (fate_.one_in(8)) topics_.append(partition, {"", bad_records_.emplace_back(fmt::format("bad {}", sent_))});
    topics_.append(partition, {"", encode_event(events_[sent_++])});
    if (fate_.one_in(10)) ++topics_.logs[partition].end;  // A transaction's marker.
  }

  Fate fate_;
  PlantedFault fault_;
  CrashCounts& counts_;
  std::vector<Event> events_;
  std::vector<std::string> bad_records_;
  std::size_t sent_ = 0, input_partitions_ = 2;
  std::uint64_t seq_ = 0;
  Settings settings_ = Settings::from(stream_settings());
  Workers workers_{1};
  FakeTopics topics_;
  MortalStore store_{fate_};
  decltype(MortalStore::durable) backup_;
};

TEST(CrashSimulation, EveryScheduleEndsExact) {
  const Seeds seeds(200);
  CrashCounts counts;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    SCOPED_TRACE(Seeds::recipe(seed));
    ASSERT_NO_THROW(ASSERT_EQ(CrashSchedule(seed, PlantedFault::kNone, counts).run(), std::vector<std::string>()));
  }
  fmt::print(
      "{} schedules, {} restores, {} crashes: {} at the start, {} with output in flight, {} with a commit in flight\n",
      seeds.count, counts.restores, counts.crashes, counts.at_start, counts.with_output_in_flight,
      counts.with_commit_in_flight);
  if (seeds.enough_for_every_fault) {
    EXPECT_GT(std::min({counts.restores, counts.at_start, counts.with_output_in_flight, counts.with_commit_in_flight}),
              10);
  }
}

TEST(CrashSimulation, CatchesPlantedFaults) {
  for (const PlantedFault fault :
       {PlantedFault::kCheckpointBeforeAcknowledgement, PlantedFault::kOutputNotReadAfterCrash}) {
    CrashCounts counts;
    std::uint64_t seed = 1;
    while (seed <= 500 && CrashSchedule(seed, fault, counts).run().empty()) ++seed;
    fmt::print("planted fault {} was caught by schedule {}\n", static_cast<int>(fault), seed);
    EXPECT_LE(seed, 500);
  }
}

}  // namespace
}  // namespace freshet::testing
