#include "app/api/monitoring.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

double span_in_seconds(Time span) { return static_cast<double>(span) / kSecond; }

std::uint64_t process_resident_bytes() {
  std::uint64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

class MetricsPage {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }
  // Of the last family. The suffix holds the labels too.
  void sample(std::string_view suffix, auto value) { text += fmt::format("{}{} {}\n", name_, suffix, value); }

  void single(std::string_view name, auto value, std::string_view help) {
    family(name, name.ends_with("_total") ? "counter" : "gauge", help);
    sample("", value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void add_delay_histogram(const DelayHistogram& delay, MetricsPage& page) {
  page.family("freshet_delay_seconds", "histogram", "From a record's Kafka timestamp until its lists are sent.");
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < DelayHistogram::kBoundsSeconds.size(); ++bucket) {
    count += delay.counts[bucket];
    page.sample(fmt::format(R"(_bucket{{le="{}"}})", DelayHistogram::kBoundsSeconds[bucket]), count);
  }
  count += delay.counts.back();
  page.sample(R"(_bucket{le="+Inf"})", count);
  page.sample("_sum", delay.sum_seconds);
  page.sample("_count", count);
}

}  // namespace

std::string_view liveness_of(const ServiceStatus& status, const HttpSettings& settings) {
  return status.phase != ServiceStatus::kStopped && status.heartbeat_age > settings.stall_after ? "stalled" : "ok";
}

std::string_view health_of(const ServiceStatus& status, const HttpSettings& settings) {
  if (const std::string_view liveness = liveness_of(status, settings); liveness != "ok") return liveness;
  if (!status.rejects.alarm.empty()) return "rejecting";
  return status.waiting_for.empty() ? "ok" : "waiting";
}

// All instances share one input and one Kafka. If trouble with those made them unready, none would be left to answer.
std::string_view readiness_of(const ServiceStatus& status, const HttpSettings& settings) {
  if (status.phase == ServiceStatus::kStopping || status.phase == ServiceStatus::kStopped) return "stopping";
  if (status.heartbeat_age > settings.timeout) return "stalled";  // Queries time out by now.
  // A state that cannot catch up answers from what it has.
  if (!status.waiting_for.empty() && status.engine.seq > 0) return "ok";
  if (status.phase == ServiceStatus::kStarting) return "starting";
  return status.caught_up ? "ok" : "catching_up";
}

std::string metrics_text(const ServiceStatus& status, const HttpSettings& settings, const HttpCounts& http,
                         std::size_t waiting_queries) {
  const EngineStats& engine = status.engine;
  MetricsPage page;
  page.single("freshet_healthy", int{health_of(status, settings) == "ok"}, "1 while /healthz passes.");
  page.single("freshet_ready", int{readiness_of(status, settings) == "ok"}, "1 while /readyz passes.");
  page.single("freshet_rejecting", int{!status.rejects.alarm.empty()}, "1 while nearly all records are rejected.");
  page.single("freshet_waiting", int{!status.waiting_for.empty()},
              "1 while Kafka, a topic or the schema registry is awaited.");
  page.single("freshet_lag_records", status.lag, "Input offsets not yet read.");
  page.single("freshet_records_total", status.records, "Input records read, good or bad.");
  page.single("freshet_published_lists_total", status.published_lists, "Records sent to the output topic.");
  page.family("freshet_rejects_total", "counter", "Input records rejected.");
  for (std::size_t cause = 0; cause < kRejectCauseNames.size(); ++cause)
    page.sample(fmt::format(R"({{reason="{}"}})", kRejectCauseNames[cause]), status.rejects.by_cause[cause]);
  page.single("freshet_too_old_events_total", engine.too_old, "Events dropped because the window had passed them.");
  add_delay_histogram(status.delay, page);
  page.single("freshet_waiting_lists", engine.waiting_lists, "Lists that wait to be recomputed or published.");
  page.single("freshet_unpublished_age_seconds", span_in_seconds(status.unpublished_age),
              "Age of the oldest change that waits to be published.");
  page.single("freshet_checkpoints_total", status.checkpoints, "Checkpoints taken.");
  page.single("freshet_checkpoint_age_seconds", span_in_seconds(status.checkpoint_age),
              "Time since the last checkpoint. An idle service takes none.");
  page.single("freshet_loop_age_seconds", span_in_seconds(status.heartbeat_age), "Time since the loop last turned.");
  page.single("freshet_choices_total", engine.choices, "Choices of an item new to the user.");
  page.single("freshet_hits_total", engine.hits, "Choices that were in the user's last published list.");
  page.single("freshet_users", engine.users, "Users with a live cell.");
  page.single("freshet_items", engine.items, "Items with a live cell.");
  page.single("freshet_cells", engine.cells, "Live pairs of a user and an item.");
  page.family("freshet_engine_memory_bytes", "gauge", "What the engine must hold, and what it caches.");
  page.sample(R"({part="resident"})", engine.resident_bytes);
  page.sample(R"({part="cached"})", engine.cached_bytes);
  page.single("process_resident_memory_bytes", process_resident_bytes(), "Resident memory of the whole process.");
  if (!status.shards.empty()) page.family("freshet_shard_owned", "gauge", "1 for each shard that this instance owns.");
  for (std::size_t shard = 0; shard < status.shards.size(); ++shard)
    page.sample(fmt::format(R"({{shard="{}"}})", shard), int{status.shards[shard].here});
  page.single("freshet_http_connections", http.connections, "Open connections.");
  page.single("freshet_http_waiting_queries", waiting_queries, "Queries that wait for the engine.");
  page.family("freshet_http_responses_total", "counter", "Responses by status.");
  for (const auto& [code, count] : http.responses) page.sample(fmt::format(R"({{code="{}"}})", code), count);
  return page.text;
}

std::string dashboard_status(const ServiceStatus& status, const HttpSettings& settings, bool takes_clicks) {
  std::vector<std::string> rejects;
  rejects.reserve(status.rejects.recent.size());
  for (const RecentReject& reject : status.rejects.recent) {
    rejects.push_back(fmt::format(R"({{"time":{},"origin":{},"reason":"{}","message":{}}})", reject.time / kMillisecond,
                                  json_string(reject.origin), name_of(reject.rejection.cause),
                                  json_string(reject.rejection.message)));
  }
  std::vector<std::string> shards;
  shards.reserve(status.shards.size());
  for (const ShardStatus& shard : status.shards)
    shards.push_back(fmt::format(R"({{"owner":{},"here":{}}})", json_string(shard.owner), shard.here));
  std::uint64_t delays = 0;
  for (const std::uint64_t count : status.delay.counts) delays += count;
  const EngineStats& engine = status.engine;
  const std::string_view health = health_of(status, settings);
  return fmt::format(
      R"({{"state":"{}","detail":{},"demo":{},"records":{},"lists":{},"lag":{},"delays":{},"delay_sum":{},)"
      R"("choices":{},"hits":{},"users":{},"items":{},"cells":{},"memory":{},"rejected":{},"rejects":[{}]{}}})",
      health == "ok" ? readiness_of(status, settings) : health,
      json_string(status.rejects.alarm.empty() ? status.waiting_for : status.rejects.alarm), takes_clicks,
      status.records, status.published_lists, status.lag, delays, status.delay.sum_seconds, engine.choices, engine.hits,
      engine.users, engine.items, engine.cells, process_resident_bytes(), status.rejects.total, fmt::join(rejects, ","),
      shards.empty() ? "" : fmt::format(R"(,"shards":[{}])", fmt::join(shards, ",")));
}

}  // namespace freshet
