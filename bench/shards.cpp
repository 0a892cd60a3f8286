// Runs one engine for each shard in lockstep, without Kafka, and prints each one's CPU time and memory, and the
// NDCG@10 of the published lists over the last 80% of the log.
//
//   shards LOG SHARDS EVENTS_A_ROUND ROUNDS_A_TRADE [NAME=VALUE...]
//
// 0 shards is an engine outside any cluster. The log must be in order of time.
#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <ctime>
#include <deque>

#include "connectors/clock.h"
#include "connectors/files/log_source.h"
#include "connectors/formats/list_json.h"
#include "engine/engine.h"
#include "engine/sharding/model_exchange.h"
#include "tests/support/memory_store.h"

namespace freshet {
namespace {

// Events of one time are all judged by the lists from before the first of them.
class Judge final : public ListSink {
 public:
  explicit Judge(bool on) : on_(on) {}

  void publish(std::span<const List> lists) override {
    published += lists.size();
    for (const List& list : lists) {
      encode_list(list, json_);
      if (!on_ || (list.kind != ListKind::kRecommendations && list.kind != ListKind::kTrending)) continue;
      std::vector<std::string>& items = newer_[list.kind == ListKind::kTrending ? "" : list.id] = {};
      for (const ListEntry& entry : list.entries) items.emplace_back(entry.id);
    }
  }

  void judge(const Event& event) {
    if (!on_) return;
    if (std::exchange(time_, event.time) != event.time) {
      for (auto& [user, items] : std::exchange(newer_, {})) shown_[user] = std::move(items);
    }
    const std::vector<std::string>& items = shown_[shown_[event.user].empty() ? "" : event.user];
    const auto place = std::ranges::find(items, event.item);
    std::optional<double>& gain = gains_.emplace_back();
    if (seen_.insert(event.user + "\n" + event.item).second)
      gain = place == items.end() ? 0 : 1 / std::log2(static_cast<double>(place - items.begin()) + 2);
  }

  double ndcg() const {
    double sum = 0, count = 0;
    for (const std::optional<double>& gain : std::span(gains_).subspan(gains_.size() / 5)) {
      sum += gain.value_or(0);
      count += gain ? 1 : 0;
    }
    return sum / count;
  }

  std::uint64_t published = 0;

 private:
  bool on_;
  std::string json_;
  std::optional<Time> time_;
  boost::unordered_flat_map<std::string, std::vector<std::string>> shown_, newer_;
  boost::unordered_flat_set<std::string> seen_;
  std::vector<std::optional<double>> gains_;
};

struct Instance {
  Instance(const EngineSettings& settings, Workers& workers) : engine(settings, store, workers) {}

  void work(const std::function<void()>& task) {
    const std::clock_t start = std::clock();
    task();
    seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }

  testing::MemoryStore store;
  Engine engine;
  double seconds = 0;
};

std::size_t trade(std::deque<Instance>& instances) {
  std::vector<std::vector<SharedRecord>> shared;
  for (Instance& from : instances) from.work([&] { shared.push_back(from.engine.exchange().share()); });
  std::size_t records = 0;
  for (std::size_t from = 0; from < instances.size(); ++from) {
    records += shared[from].size();
    for (Instance& to : instances) {
      if (&to == &instances[from] || shared[from].empty()) continue;
      to.work([&] {
        for (const SharedRecord& record : shared[from]) to.engine.exchange().absorb(record.key, record.value);
      });
    }
  }
  return records;
}

void run(const std::vector<std::string>& arguments) {
  const auto shards = static_cast<Shard>(std::stoul(arguments[1]));
  const std::size_t round_events = std::stoul(arguments[2]), trade_rounds = std::stoul(arguments[3]);
  SettingValues values;
  for (const std::string& flag : std::span(arguments).subspan(4))
    values[flag.substr(0, flag.find('='))] = flag.substr(flag.find('=') + 1);
  const EngineSettings settings = EngineSettings::from(values);
  Workers workers(1);
  std::deque<Instance> instances;
  for (Shard shard = 0; shard < std::max<Shard>(shards, 1); ++shard) {
    Engine& engine = instances.emplace_back(settings, workers).engine;
    if (shards > 0) engine.own({shards, {shard}});
  }

  LogSource source({arguments[0]}, {}, settings.types, wall_clock());
  Judge judge(round_events == 1);
  Batch batch;
  std::uint64_t rounds = 0, traded = 0;
  for (source.read(batch, round_events); batch.records > 0; source.read(batch, round_events)) {
    for (const Event& event : batch.events) judge.judge(event);
    for (Instance& instance : instances) instance.work([&] { instance.engine.apply(batch, judge); });
    if (shards > 0 && ++rounds % trade_rounds == 0) traded += trade(instances);
  }
  for (Instance& instance : instances) {
    instance.work([&] { instance.engine.settle(judge); });
    const EngineStats stats = instance.engine.stats();
    fmt::print("{:.1f} CPU s, {} MiB resident, {} MiB cached\n", instance.seconds, stats.resident_bytes / kMiB,
               stats.cached_bytes / kMiB);
  }
  fmt::print("{} lists, {} records traded\n", judge.published, traded);
  if (round_events == 1) fmt::print("NDCG@10 {:.5f}\n", judge.ndcg());
}

}  // namespace
}  // namespace freshet

int main(int count, char** arguments) {
  try {
    if (count < 5) throw std::runtime_error("usage: shards LOG SHARDS EVENTS_A_ROUND ROUNDS_A_TRADE [NAME=VALUE...]");
    freshet::run({arguments + 1, arguments + count});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
