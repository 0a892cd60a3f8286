#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "app/cluster/member.h"
#include "app/service/service_loop.h"
#include "app/settings/remembered_settings.h"
#include "connectors/formats/event_json.h"
#include "engine/base/errors.h"
#include "tests/support/shop_stream.h"
#include "tests/support/stream_check.h"
#include "tests/unit/simulation/fake_cluster.h"
#include "tests/unit/simulation/mortal_store.h"
#include "tests/unit/simulation/seeds.h"
#include "tests/unit/simulation/traffic.h"

namespace freshet::testing {
namespace {

Settings simulated_settings(std::uint32_t shards) {
  Settings settings = Settings::from(stream_settings());
  settings.kafka.inputs = {"in"};
  settings.kafka.output = "out";
  settings.cluster = {.shards = shards, .session = FakeCoordinator::kSession};
  return settings;
}

// One life of an instance: all that `freshet run` puts together, but for the transport and the clock.
struct SimulatedProcess {
  SimulatedProcess(FakeCoordinator& coordinator, Store& store, Workers& workers, Settings chosen)
      : settings(std::move(chosen)),
        engine(settings_to_open(store, settings), store, workers, {.memory_bytes = 64 * kMiB}),
        broker(connect(coordinator), settings.cluster.shards),
        member(engine, settings, broker, coordinator.fate, fmt::format("process{}", coordinator.new_id())),
        loop({engine, store, workers, settings}, broker, coordinator.fate,
             {.reloaded_scenarios = [this] { return std::exchange(reloaded, std::nullopt); }}, &member) {}

  std::unique_ptr<FakeTransport> connect(FakeCoordinator& coordinator) {
    auto made = std::make_unique<FakeTransport>(coordinator);
    transport = made.get();
    return made;
  }

  std::optional<SettingValues> reloaded;  // As by SIGHUP.
  Settings settings;
  Engine engine;
  FakeTransport* transport = nullptr;
  ShardedBroker broker;
  ClusterMember member;
  ServiceLoop loop;
};

struct SimulatedInstance {
  explicit SimulatedInstance(Fate& fate) : store(fate) {}

  MortalStore store;
  SettingValues scenarios;  // In its file.
  std::unique_ptr<SimulatedProcess> process;
  Time paused_until = 0;
  std::int64_t calls_to_live = -1;
};

// Three instances through one seeded schedule: spells of events, joins, stops, crashes and pauses. After each spell the
// cluster is left to come to rest and is checked, without a restart, whose takeovers would repair any damage.
class ClusterSchedule {
 public:
  ClusterSchedule(std::uint64_t seed, PlantedFault fault, Strikes& strikes,
                  Traffic::Kind kind = Traffic::Kind::kRatings)
      : fate_(seed),
        strikes_(strikes),
        shards_(static_cast<std::uint32_t>(1 + fate_.below(4))),
        coordinator_(topics_, fate_, shards_, fault, strikes),
        traffic_(kind, seed, kSpells * kEventsPerSpell, topics_, fate_) {
    for (int count = 0; count < 3; ++count) instances_.emplace_back(fate_).scenarios = traffic_.some_scenarios();
  }

  std::vector<std::string> run() {
    for (std::size_t spell = 1; spell <= kSpells; ++spell) {
      coordinator_.transactions_can_fail = true;
      while (traffic_.sent().size() < spell * kEventsPerSpell) {
        if (fate_.one_in(8)) traffic_.send_next();
        if (fate_.one_in(25)) disturb(instances_[fate_.below(instances_.size())]);
        if (fate_.one_in(100)) compact();
        tick();
      }
      come_to_rest();
      if (std::vector<std::string> found = differences(); !found.empty()) return found;
    }
    return {};
  }

 private:
  static constexpr std::size_t kSpells = 3, kEventsPerSpell = 20;

  void tick() {
    fate_.now += static_cast<Time>(1 + fate_.below(60)) * kMillisecond;
    coordinator_.work();
    for (SimulatedInstance& instance : instances_) {
      if (instance.process && fate_.now >= instance.paused_until) give_turn(instance);
    }
  }

  void give_turn(SimulatedInstance& instance) {
    instance.process->transport->work();
    ServiceLoop& loop = instance.process->loop;
    fate_.calls_to_live = instance.calls_to_live;
    try {
      for (int steps = 0; steps < 4 && !loop.finished() && loop.step() == 0;) ++steps;
      if (loop.finished()) {
        ++strikes_["clean stops"];
        instance.process.reset();
      }
    } catch (const SimulatedCrash&) {
      ++strikes_["crashes"];
      if (instance.process->broker.unacknowledged() > 0) ++strikes_["crashes with output in flight"];
      instance.process->transport->kill();
      instance.process.reset();
      instance.store.lose_power();
    }
    instance.calls_to_live = std::exchange(fate_.calls_to_live, -1);
  }

  void start(SimulatedInstance& instance) {
    if (!instance.store.durable.empty() && fate_.one_in(5)) {
      ++strikes_["lost disks"];
      instance.store.committed = instance.store.durable = {};
    }
    if (traffic_.is_shop() && fate_.one_in(4)) instance.scenarios = traffic_.some_scenarios();
    Settings settings = settings_;
    settings.kafka = traffic_.settings().kafka;
    settings.engine.scenarios = instance.scenarios;
    settings.max_batch_records = 1 + fate_.below(12);
    settings.checkpoint_interval = static_cast<Time>(100 + fate_.below(2000)) * kMillisecond;
    ++strikes_["starts"];
    instance.paused_until = 0;
    instance.calls_to_live = -1;
    instance.process = std::make_unique<SimulatedProcess>(coordinator_, instance.store, workers_, settings);
  }

  void disturb(SimulatedInstance& instance) {
    if (!instance.process) return start(instance);
    switch (fate_.below(5)) {
      case 0: return instance.process->loop.stop();
      case 1: instance.calls_to_live = 1 + static_cast<std::int64_t>(fate_.below(100)); return;
      case 2:
        ++strikes_["pauses"];
        instance.paused_until = fate_.now + static_cast<Time>(fate_.below(4 * FakeCoordinator::kSession));
        return;
      default:
        if (!traffic_.is_shop()) return;
        ++strikes_["reloads"];
        instance.process->reloaded = instance.scenarios = traffic_.some_scenarios();
    }
  }

  void compact() {
    for (const char* topic : {"out", "shards"}) topics_.compact(topic);
  }

  void come_to_rest() {
    coordinator_.transactions_can_fail = false;
    for (SimulatedInstance& instance : instances_) instance.calls_to_live = -1;
    // Long enough for all to have seen the input's last partition, and for a dead member to fall silent; but shorter
    // than the longest gap between the reports of three idle owners.
    Time calm_since = fate_.now;
    for (const Time deadline = fate_.now + 5 * kMinute; fate_.now < deadline; tick()) {
      if (std::ranges::none_of(instances_, [](const auto& instance) { return instance.process != nullptr; }))
        start(instances_[fate_.below(instances_.size())]);
      if (!is_at_rest()) calm_since = fate_.now;
      if (fate_.now > calm_since + FakeCoordinator::kSession * 3 / 5) return;
    }
    throw std::logic_error("the cluster never comes to rest");
  }

  bool is_at_rest() const {
    const auto rests = [this](const SimulatedInstance& instance) {
      const SimulatedProcess* process = instance.process.get();
      return process == nullptr || (fate_.now >= instance.paused_until && process->transport->is_up_to_date() &&
                                    process->loop.at_end() && process->loop.status().lag == 0);
    };
    return coordinator_.is_at_rest() && std::ranges::all_of(instances_, rests);
  }

  std::vector<std::string> differences() const {
    std::vector<const Engine*> engines;
    std::vector<int> owners(shards_);
    for (const SimulatedInstance& instance : instances_) {
      if (!instance.process) continue;
      engines.push_back(&instance.process->engine);
      const ServiceStatus status = instance.process->loop.status();
      for (std::size_t shard = 0; shard < shards_; ++shard) owners[shard] += status.shards[shard].here ? 1 : 0;
    }
    std::vector<std::string> found = traffic_.differences(engines);
    if (owners != std::vector<int>(shards_, 1)) found.emplace_back("a shard has no owner, or two");
    return found;
  }

  Fate fate_;
  Strikes& strikes_;
  const std::uint32_t shards_;
  FakeTopics topics_;
  FakeCoordinator coordinator_;
  Traffic traffic_;
  const Settings settings_ = simulated_settings(shards_);
  Workers workers_{1};
  std::deque<SimulatedInstance> instances_;
};

void run_cluster_schedules(Traffic::Kind kind, const Seeds& seeds) {
  Strikes strikes;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    SCOPED_TRACE(Seeds::recipe(seed));
    ASSERT_NO_THROW(
        ASSERT_EQ(ClusterSchedule(seed, PlantedFault::kNone, strikes, kind).run(), std::vector<std::string>()));
  }
  for (const auto& [fault, count] : strikes) fmt::print("{} {}\n", count, fault);
  if (!seeds.enough_for_every_fault) return;
  for (const char* fault :
       {"clean stops", "crashes with output in flight", "lost disks", "pauses", "sessions that ran out",
        "transactions that failed", "transactions that a fence aborted", "fenced writes that were refused"}) {
    EXPECT_GE(strikes[fault], 5) << fault;
  }
  EXPECT_EQ(strikes["reloads"] >= 5, kind == Traffic::Kind::kShop);
}

TEST(ClusterSimulation, EveryScheduleEndsExact) { run_cluster_schedules(Traffic::Kind::kRatings, Seeds(60)); }
TEST(ClusterSimulation, SoDoAShopsScenariosAndReport) { run_cluster_schedules(Traffic::Kind::kShop, Seeds(40)); }

// Instances that meet no fault.
class CalmCluster : public ::testing::Test {
 protected:
  CalmCluster() { coordinator.transactions_can_fail = false; }

  SimulatedProcess& start(const std::string& name, const SettingValues& scenarios) {
    Settings settings = simulated_settings(2);
    settings.engine.scenarios = scenarios;
    processes.erase(name);
    SimulatedProcess& process = processes.try_emplace(name, coordinator, stores[name], workers, settings).first->second;
    pass(20 * kSecond);
    return process;
  }
  void reload(const std::string& name, const SettingValues& scenarios) {
    processes.at(name).reloaded = scenarios;
    pass(20 * kSecond);
  }
  void pass(Time span) {
    for (const Time end = fate.now + span; fate.now < end; fate.now += 100 * kMillisecond) {
      coordinator.work();
      for (auto& [name, process] : processes) {
        process.transport->work();
        process.loop.step();
      }
    }
  }
  bool all_serve(const SettingValues& scenarios) const {
    return std::ranges::all_of(processes,
                               [&](const auto& each) { return each.second.engine.settings().scenarios == scenarios; });
  }

  Fate fate{1};
  FakeTopics topics;
  Strikes strikes;
  FakeCoordinator coordinator{topics, fate, 2, PlantedFault::kNone, strikes};
  Workers workers{1};
  std::map<std::string, MemoryStore> stores;
  std::map<std::string, SimulatedProcess> processes;
};

TEST_F(CalmCluster, AnEditReachesAllAndAnOutdatedFileUndoesNothing) {
  const SettingValues first = shop_scenarios(0), second = shop_scenarios(1);
  start("ann", first);
  start("bob", {});
  EXPECT_TRUE(all_serve(first));
  reload("ann", second);
  EXPECT_TRUE(all_serve(second));
  reload("ann", {{"scenarios.home.filter", "price <"}});
  start("bob", {});
  EXPECT_TRUE(all_serve(second));
  start("ann", first);
  EXPECT_TRUE(all_serve(first));
  reload("bob", {});
  EXPECT_TRUE(all_serve({}));
}

TEST_F(CalmCluster, ScenariosThatNeedARebuildComeWithEachRestart) {
  const SettingValues peers = {{"scenarios.peers.model", "user_knn"}};
  start("ann", {});
  start("bob", {});
  reload("ann", peers);
  EXPECT_TRUE(all_serve({}));
  start("ann", peers);
  EXPECT_FALSE(all_serve(peers));
  EXPECT_THROW(start("cy", {}), FatalError);
  processes.at("bob").engine.checkpoint();
  start("bob", {});
  EXPECT_TRUE(all_serve(peers));
}

TEST_F(CalmCluster, AnExperimentCountsTheSameEventsOnEveryInstance) {
  const auto show = [this] {
    topics.append(
        {"in", 0},
        {"",
         encode_event(
             {.action = Action::kImpression, .user = "kim", .item = "mug", .time = fate.wall(), .scenario = "home"})});
    pass(10 * kSecond);
  };
  start("ann", {});
  start("bob", {});
  show();
  reload("ann", shop_scenarios(0));
  pass(kMinute);
  show();
  start("bob", {});
  reload("ann", shop_scenarios(1));
  start("cy", shop_scenarios(1));
  show();
  for (const auto& [name, process] : processes) {
    const Outcomes outcomes = process.engine.reader().outcomes(false);
    EXPECT_EQ(outcomes.scenarios.at("home").total.impressions, 3) << name;
    EXPECT_EQ(outcomes.experiments.at("test").at("home").total.impressions, 2) << name;
  }
}

TEST(ClusterSimulation, CatchesAFenceThatLetsAFormerOwnerWrite) {
  for (std::uint64_t seed = 1; seed <= 500; ++seed) {
    Strikes strikes;
    const std::vector<std::string> found =
        ClusterSchedule(seed, PlantedFault::kFencedWriterStillCommits, strikes).run();
    if (found.empty()) continue;
    fmt::print("schedule {} found: {}\n", seed, found.front());
    EXPECT_GT(strikes["fenced writes that landed"], 0);
    EXPECT_GT(strikes["pauses"], 0);
    EXPECT_EQ(ClusterSchedule(seed, PlantedFault::kNone, strikes).run(), std::vector<std::string>());
    return;
  }
  FAIL() << "no schedule noticed the fault";
}

TEST(ClusterSimulation, ABadRecordThatWasReadBeforeShardZeroHadAnOwnerGetsItsDeadLetter) {
  Fate fate(1);
  FakeTopics topics;
  Strikes strikes;
  FakeCoordinator coordinator(topics, fate, 1, PlantedFault::kNone, strikes);
  coordinator.transactions_can_fail = false;
  MemoryStore store;
  Workers workers(1);
  topics.append({"in", 0}, {"", "bad"});
  for (const bool group_answers : {false, true}) {
    SimulatedProcess process(coordinator, store, workers, simulated_settings(1));
    EXPECT_EQ(process.engine.stats().seq, group_answers ? 1 : 0);
    for (const Time end = fate.now + kMinute; fate.now < end; fate.now += 50 * kMillisecond) {
      coordinator.work();
      if (group_answers) process.transport->work();
      process.loop.step();
    }
    EXPECT_EQ(topics.dead_letters.size(), group_answers ? 1 : 0);
  }
}

}  // namespace
}  // namespace freshet::testing
