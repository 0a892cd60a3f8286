// The cost of single steps, on one thread and a store in memory. `bench/run kernels` prints them as a table.

#include <benchmark/benchmark.h>

#include <chrono>
#include <cmath>

#include "connectors/formats/list_json.h"
#include "connectors/formats/record_decoder.h"
#include "engine/base/random.h"
#include "engine/engine.h"
#include "tests/support/memory_store.h"

namespace freshet {
namespace {

constexpr Time kStart = 1'700'000'000 * kSecond;
constexpr std::size_t kShopUsers = 2000, kShopItems = 2000, kShopEvents = 100'000;

std::string user_name(std::size_t number) { return "user-" + std::to_string(number); }
std::string item_name(std::size_t number) { return "item-" + std::to_string(number); }

// An engine, and seeded ratings for it that are a second apart.
class Scene : ListSink {
 public:
  explicit Scene(const SettingValues& settings = {}) : engine_(EngineSettings::from(settings), store_, workers_) {}

  Engine& engine() { return engine_; }
  std::string skewed_item() { return item_name(static_cast<std::size_t>(kShopItems * std::pow(random_.unit(), 3))); }

  void add(std::string user, std::string item) {
    Event& event = batch_.events.emplace_back();
    event.user = std::move(user);
    event.item = std::move(item);
    event.rating = 100 * static_cast<Hundredths>(1 + random_.below(5));
    event.time = now_ += kSecond;
    if (++batch_.records == 50'000) round();
  }
  void round() {
    engine_.apply(batch_, *this);
    batch_ = {};
  }
  void settle() {
    round();
    engine_.settle(*this);
  }
  void fill_shop() {
    for (std::size_t event = 0; event < kShopEvents; ++event) {
      std::string user = user_name(random_.below(kShopUsers));
      add(std::move(user), skewed_item());
    }
    settle();
  }

 private:
  void publish(std::span<const List> /*lists*/) override {}

  testing::MemoryStore store_;
  Workers workers_{1};
  Engine engine_;
  Random random_{1};
  Batch batch_;
  Time now_ = kStart;
};

// A row is ranked anew once a sixteenth of its cells have changed, so this many events pay for several refreshes.
constexpr std::size_t timed_events(std::size_t size) { return size / 4; }

// Times rounds of one event. The mean hides what is amortised, so the slowest round is reported too.
void time_rounds(benchmark::State& state, Scene& scene, const std::function<void(std::size_t)>& add_event) {
  std::size_t number = 0;
  std::chrono::duration<double, std::micro> slowest{0};
  while (state.KeepRunning()) {
    const auto start = std::chrono::steady_clock::now();
    add_event(number++);
    scene.round();
    slowest = std::max<decltype(slowest)>(slowest, std::chrono::steady_clock::now() - start);
  }
  state.counters["slowest_us"] = slowest.count();
}

// Every user has two other items. The timed events bring more of them to the hot one.
void event_on_item_with_users(benchmark::State& state) {
  const auto users = static_cast<std::size_t>(state.range(0));
  Scene scene;
  for (std::size_t user = 0; user < users + timed_events(users); ++user) {
    for (int other = 0; other < 2; ++other) scene.add(user_name(user), scene.skewed_item());
    if (user < users) scene.add(user_name(user), "hot");
  }
  scene.settle();
  time_rounds(state, scene, [&](std::size_t number) { scene.add(user_name(users + number), "hot"); });
}

// Every item has one other user, who has ten. The timed events take the robot on through the catalogue.
void event_by_robot_with_items(benchmark::State& state) {
  const auto items = static_cast<std::size_t>(state.range(0));
  Scene scene;
  for (std::size_t item = 0; item < items + timed_events(items); ++item) {
    scene.add(user_name(item / 10), item_name(item));
    if (item < items) scene.add("robot", item_name(item));
  }
  scene.settle();
  time_rounds(state, scene, [&](std::size_t number) { scene.add("robot", item_name(items + number)); });
}

Engine& default_shop() {
  static Scene scene;
  if (scene.engine().stats().seq == 0) scene.fill_shop();
  return scene.engine();
}

void recommendation_list(benchmark::State& state) {
  Engine& engine = default_shop();
  std::size_t user = 0;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(engine.reader().list({ListKind::kRecommendations, user_name(user++ % kShopUsers)}));
  }
}

// Each item in turn, so dense rows and recomputed ones count as the engine mixes them.
void rank_row(benchmark::State& state, const char* similarity) {
  Scene scene({{"neighbors.similarity", similarity}, {"ncf.model", "off"}, {"publish.kinds", "item_neighbors"}});
  scene.fill_shop();
  std::size_t item = 0;
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(scene.engine().reader().list({ListKind::kItemNeighbors, item_name(item++ % kShopItems)}));
  }
}

void encode(benchmark::State& state, ListKind kind, const std::string& id) {
  const List list = default_shop().reader().list({kind, id});
  if (list.entries.empty()) state.SkipWithError("the list is empty");
  std::string json;
  while (state.KeepRunning()) {
    encode_list(list, json);
    benchmark::DoNotOptimize(json);
  }
}

void decode_record(benchmark::State& state) {
  RecordDecoder decoder(InputSettings{}, EventTypes{});
  InputRecord record;
  record.value = R"({"user":"user-1207","item":"item-388","rating":4.5,"time":"2023-11-14T10:00:00Z"})";
  std::vector<Event> events;
  while (state.KeepRunning()) {
    events.clear();
    decoder.decode(record, kStart, events);
  }
  if (events.size() != 1) state.SkipWithError("the record was rejected");
}

void register_kernels() {
  for (const auto& [name, kernel] : {std::pair("event_on_item_with_users", &event_on_item_with_users),
                                     std::pair("event_by_robot_with_items", &event_by_robot_with_items)}) {
    for (const int size : {2'000, 20'000, 200'000}) {
      benchmark::RegisterBenchmark(name, kernel)
          ->Arg(size)
          ->Iterations(static_cast<benchmark::IterationCount>(timed_events(size)));
    }
  }
  benchmark::RegisterBenchmark("recommendation_list", recommendation_list);
  for (const char* similarity : {"cosine", "jaccard", "msd", "pearson", "cosine_corated"}) {
    benchmark::RegisterBenchmark((std::string("rank_row/") + similarity).c_str(), rank_row, similarity)
        ->Iterations(5 * kShopItems);
  }
  benchmark::RegisterBenchmark("encode_list/recommendations", encode, ListKind::kRecommendations, user_name(0));
  benchmark::RegisterBenchmark("encode_list/item_neighbors", encode, ListKind::kItemNeighbors, item_name(0));
  benchmark::RegisterBenchmark("decode_record", decode_record);
}

}  // namespace
}  // namespace freshet

int main(int argc, char** argv) {
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  freshet::register_kernels();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
