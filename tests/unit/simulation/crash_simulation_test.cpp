#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "app/service/service_loop.h"
#include "tests/unit/simulation/mortal_store.h"
#include "tests/unit/simulation/seeds.h"
#include "tests/unit/simulation/traffic.h"

namespace freshet::testing {
namespace {

struct CrashCounts {
  std::size_t crashes = 0, at_start = 0, with_output_in_flight = 0, with_commit_in_flight = 0, restores = 0,
              reloads = 0;
};

// The real loop and engine through one seeded schedule of arrivals, delays, crashes and restores.
class CrashSchedule {
 public:
  CrashSchedule(std::uint64_t seed, PlantedFault fault, CrashCounts& counts,
                Traffic::Kind kind = Traffic::Kind::kRatings)
      : fate_(seed), fault_(fault), counts_(counts), traffic_(kind, seed, 40, topics_, fate_) {
    settings_.erasure_deadline = kSecond;
  }

  std::vector<std::string> run() {
    // Two lives after the last event, so that some crashes strike a service that has nothing left to read.
    for (int spare_lives = 2; spare_lives > 0; spare_lives -= traffic_.done() ? 1 : 0) {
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
    return differences_;
  }

 private:
  void live(bool until_end) {
    settings_.max_batch_records = 1 + fate_.below(12);
    settings_.checkpoint_interval = static_cast<Time>(10 + fate_.below(600)) * kMillisecond;
    if (!traffic_.is_shop() || settings_.engine.scenarios.empty() || fate_.one_in(4))
      settings_.engine.scenarios = traffic_.some_scenarios();
    FakeBroker broker(topics_, fate_, fault_);
    bool started = false;
    try {
      Engine engine(settings_.engine, store_, workers_, {.memory_bytes = 64 * kMiB});
      ServiceLoop loop({engine, store_, workers_, settings_}, broker, fate_,
                       {.until_end = until_end, .reloaded_scenarios = [this] { return reload_now_and_then(); }});
      started = true;
      for (int steps = 0; !loop.finished(); ++steps) {
        if (steps > 100'000) {
          throw std::logic_error(fmt::format("the service never ends: lag {}, {} lists wait", loop.status().lag,
                                             engine.stats().waiting_lists));
        }
        if (fate_.one_in(3)) traffic_.send_next();
        if (!until_end && fate_.one_in(300)) loop.stop();
        fate_.now += kMillisecond + static_cast<Time>(fate_.below(loop.step() + 1));
      }
      while (broker.buffered() > 0) broker.poll([](std::int32_t, std::int64_t) {});
      if (!until_end) return;
      differences_ = traffic_.differences({&engine});
      if (engine.settings().scenarios != settings_.engine.scenarios) differences_.emplace_back("a reload was lost");
    } catch (const SimulatedCrash&) {
      ++counts_.crashes;
      counts_.at_start += started ? 0 : 1;
      counts_.with_output_in_flight += broker.crash() > 0 ? 1 : 0;
      counts_.with_commit_in_flight += store_.lose_power() ? 1 : 0;
    }
  }

  std::optional<SettingValues> reload_now_and_then() {
    if (!traffic_.is_shop() || !fate_.one_in(60)) return std::nullopt;
    ++counts_.reloads;
    return settings_.engine.scenarios = traffic_.some_scenarios();
  }

  Fate fate_;
  PlantedFault fault_;
  CrashCounts& counts_;
  FakeTopics topics_;
  Traffic traffic_;
  Settings settings_ = traffic_.settings();
  Workers workers_{1};
  std::vector<std::string> differences_;
  MortalStore store_{fate_};
  decltype(MortalStore::durable) backup_;
};

void run_crash_schedules(Traffic::Kind kind, const Seeds& seeds) {
  CrashCounts counts;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    SCOPED_TRACE(Seeds::recipe(seed));
    ASSERT_NO_THROW(
        ASSERT_EQ(CrashSchedule(seed, PlantedFault::kNone, counts, kind).run(), std::vector<std::string>()));
  }
  fmt::print(
      "{} schedules, {} restores, {} crashes: {} at the start, {} with output in flight, {} with a commit in flight\n",
      seeds.count, counts.restores, counts.crashes, counts.at_start, counts.with_output_in_flight,
      counts.with_commit_in_flight);
  if (seeds.enough_for_every_fault) {
    EXPECT_GT(std::min({counts.restores, counts.at_start, counts.with_output_in_flight, counts.with_commit_in_flight}),
              10);
    EXPECT_EQ(counts.reloads > 10, kind == Traffic::Kind::kShop);
  }
}

TEST(CrashSimulation, EveryScheduleEndsExact) { run_crash_schedules(Traffic::Kind::kRatings, Seeds(200)); }
TEST(CrashSimulation, SoDoAShopsScenariosAndReport) { run_crash_schedules(Traffic::Kind::kShop, Seeds(90)); }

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
