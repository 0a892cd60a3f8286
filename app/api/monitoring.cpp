#include "app/api/monitoring.h"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <boost/json/value.hpp>
#include <fstream>
#include <numeric>

#include "app/report/experiment_result.h"
#include "connectors/formats/json_text.h"

namespace freshet {
namespace {

double span_in_seconds(Time span) { return static_cast<double>(span) / kSecond; }

std::uint64_t process_resident_bytes() {
  std::uint64_t mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// The service keeps its own counters, so each page is built from them and needs no Prometheus registry.
class MetricsPage {
 public:
  void family(std::string name, std::string help) {
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families_.push_back({std::move(name), std::move(help), type});
  }
  // Adds a sample to the family that was added last.
  void sample(auto value, std::vector<prometheus::ClientMetric::Label> labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }
  void single(std::string name, auto value, std::string help) {
    family(std::move(name), std::move(help));
    sample(value);
  }

  void histogram(std::string name, const auto& spans, std::string help) {
    families_.push_back({std::move(name), std::move(help), prometheus::MetricType::Histogram});
    prometheus::ClientMetric::Histogram& histogram = families_.back().metric.emplace_back().histogram;
    histogram.sample_sum = spans.sum_seconds;
    for (std::size_t bucket = 0; bucket < spans.kBoundsSeconds.size(); ++bucket) {
      histogram.sample_count += spans.counts[bucket];
      histogram.bucket.push_back({histogram.sample_count, spans.kBoundsSeconds[bucket]});
    }
    histogram.sample_count += spans.counts.back();
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

// These are gauges, not counters, because a return or a login can lower them and they survive a restart.
void add_outcome_metrics(const Outcomes& outcomes, MetricsPage& page) {
  const std::map<std::string, std::function<double(const Outcome&)>> measures = {{"impressions", &Outcome::impressions},
                                                                                 {"clicks", &Outcome::clicks},
                                                                                 {"purchases", &Outcome::purchases},
                                                                                 {"revenue", revenue_of},
                                                                                 {"users", &Outcome::users}};
  for (const auto& [name, measure] : measures) {
    if (name != "users" && !outcomes.scenarios.empty()) {
      page.family("freshet_scenario_" + name, "Credited to the scenario since the state began.");
      for (const auto& [scenario, own] : outcomes.scenarios) page.sample(measure(own.total), {{"scenario", scenario}});
    }
    if (!outcomes.experiments.empty()) page.family("freshet_arm_" + name, "Of the arm since its experiment began.");
    for (const auto& [experiment, arms] : outcomes.experiments) {
      for (const auto& [arm, own] : arms) page.sample(measure(own.total), {{"experiment", experiment}, {"arm", arm}});
    }
  }
}

// Returns null while the service waits for Kafka or the registry. A lag of 0 is also null until the service has caught
// up, since it may only mean that Kafka has not yet said where the topic ends.
boost::json::value lag_if_known(const ServiceStatus& status) {
  if (!status.waiting_for.empty() || (status.lag == 0 && !status.caught_up)) return nullptr;
  return status.lag;
}

}  // namespace

std::string_view word_for(ProbeResult result) {
  constexpr std::array<std::string_view, 7> kWords = {"ok",       "stalled",     "rejecting", "waiting",
                                                      "starting", "catching_up", "stopping"};
  return kWords[static_cast<std::size_t>(result)];
}

ProbeResult liveness_of(const ServiceStatus& status, const HttpSettings& settings) {
  return status.phase != ServiceStatus::kStopped && status.heartbeat_age > settings.stall_after ? ProbeResult::kStalled
                                                                                                : ProbeResult::kOk;
}

ProbeResult health_of(const ServiceStatus& status, const HttpSettings& settings) {
  if (const ProbeResult liveness = liveness_of(status, settings); liveness != ProbeResult::kOk) return liveness;
  if (!status.rejects.alarm.empty()) return ProbeResult::kRejecting;
  return status.waiting_for.empty() ? ProbeResult::kOk : ProbeResult::kWaiting;
}

// All instances share one input and one Kafka. If trouble there made them unready, no instance would be left to answer.
ProbeResult readiness_of(const ServiceStatus& status, const HttpSettings& settings) {
  if (status.phase == ServiceStatus::kStopping || status.phase == ServiceStatus::kStopped)
    return ProbeResult::kStopping;
  // Queries time out by now. A round of the backlog may well take that long, and is no stall.
  if (status.heartbeat_age > settings.timeout)
    return status.caught_up || liveness_of(status, settings) != ProbeResult::kOk ? ProbeResult::kStalled
                                                                                 : ProbeResult::kCatchingUp;
  // While Kafka is unavailable, an instance that has data stays ready and answers from what it has.
  if (!status.waiting_for.empty() && status.engine.seq > 0) return ProbeResult::kOk;
  if (status.phase == ServiceStatus::kStarting) return ProbeResult::kStarting;
  return status.caught_up ? ProbeResult::kOk : ProbeResult::kCatchingUp;
}

std::string metrics_text(const ServiceStatus& status, const HttpSettings& settings, const HttpCounts& http,
                         std::size_t waiting_queries) {
  const EngineStats& engine = status.engine;
  MetricsPage page;
  page.single("freshet_healthy", health_of(status, settings) == ProbeResult::kOk, "1 while /healthz passes.");
  page.single("freshet_ready", readiness_of(status, settings) == ProbeResult::kOk, "1 while /readyz passes.");
  page.single("freshet_rejecting", !status.rejects.alarm.empty(), "1 while nearly all records are rejected.");
  page.single("freshet_waiting", !status.waiting_for.empty(),
              "1 while Kafka, a topic or the schema registry is awaited.");
  page.single("freshet_lag_records", status.lag, "Input offsets not yet read.");
  page.single("freshet_records_total", status.records, "Input records read, good or bad.");
  page.single("freshet_published_lists_total", status.published_lists, "Records sent to the output topic.");
  page.family("freshet_rejects_total", "Input records rejected.");
  for (std::size_t cause = 0; cause < kRejectCauseNames.size(); ++cause)
    page.sample(status.rejects.by_cause[cause], {{"reason", std::string(kRejectCauseNames[cause])}});
  page.single("freshet_too_old_events_total", engine.too_old, "Events dropped because the window had passed them.");
  page.single("freshet_just_erased_events_total", engine.just_erased,
              "Events dropped in the hour after their user's erasure.");
  page.single("freshet_unreported_events_total", engine.too_late_to_report,
              "Impressions and clicks that came too late for the report.");
  page.histogram("freshet_delay_seconds", status.delay, "From a record's Kafka timestamp until its lists are sent.");
  page.single("freshet_waiting_lists", engine.waiting_lists, "Lists that wait to be recomputed or published.");
  page.single("freshet_unpublished_age_seconds", span_in_seconds(status.unpublished_age),
              "Age of the oldest change that waits to be published.");
  page.single("freshet_checkpoints_total", status.checkpoints, "Checkpoints taken.");
  page.single("freshet_checkpoint_age_seconds", span_in_seconds(status.checkpoint_age),
              "Time since the last checkpoint. An idle service takes none.");
  page.single("freshet_loop_age_seconds", span_in_seconds(status.heartbeat_age), "Time since the loop last turned.");
  page.histogram("freshet_loop_turn_seconds", status.turns, "The length of the loop's turns, without their waits.");
  page.single("freshet_round_seconds_total", status.rounds.seconds, "Time spent in rounds.");
  page.single("freshet_round_serial_seconds_total", status.rounds.serial_seconds,
              "The part of that time in which only one thread had work.");
  page.single("freshet_choices_total", engine.choices, "Choices of an item new to the user.");
  page.single("freshet_hits_total", engine.hits, "Choices that were in the user's last published list.");
  page.single("freshet_users", engine.users, "Users with a live cell.");
  page.single("freshet_items", engine.items, "Items with a live cell.");
  page.single("freshet_cells", engine.cells, "Live pairs of a user and an item.");
  page.family("freshet_engine_memory_bytes", "What the engine must hold, and what it caches.");
  page.sample(engine.resident_bytes, {{"part", "resident"}});
  page.sample(engine.cached_bytes, {{"part", "cached"}});
  page.single("process_resident_memory_bytes", process_resident_bytes(), "Resident memory of the whole process.");
  if (!status.shards.empty()) page.family("freshet_shard_owned", "1 for each shard that this instance owns.");
  for (std::size_t shard = 0; shard < status.shards.size(); ++shard)
    page.sample(status.shards[shard].here, {{"shard", std::to_string(shard)}});
  if (status.outcomes) add_outcome_metrics(*status.outcomes, page);
  page.single("freshet_http_connections", http.connections.load(), "Open connections.");
  page.single("freshet_http_waiting_queries", waiting_queries, "Queries that wait for the engine.");
  page.family("freshet_http_responses_total", "Responses by status.");
  for (const auto& [code, count] : http.responses()) page.sample(count, {{"code", std::to_string(code)}});
  return page.text();
}

std::string dashboard_status(const ServiceStatus& status, const HttpSettings& settings, bool takes_clicks) {
  boost::json::array rejects, shards;
  for (const RecentReject& reject : status.rejects.recent) {
    rejects.push_back({{"time", reject.time / kMillisecond},
                       {"origin", reject.origin},
                       {"reason", name_of(reject.rejection.cause)},
                       {"message", reject.rejection.message}});
  }
  for (const ShardStatus& shard : status.shards) shards.push_back({{"owner", shard.owner}, {"here", shard.here}});
  const EngineStats& engine = status.engine;
  const ProbeResult health = health_of(status, settings);
  boost::json::object page{{"state", word_for(health == ProbeResult::kOk ? readiness_of(status, settings) : health)},
                           {"detail", status.rejects.alarm.empty() ? status.waiting_for : status.rejects.alarm},
                           {"demo", takes_clicks},
                           {"records", status.records},
                           {"lists", status.published_lists},
                           {"lag", lag_if_known(status)},
                           {"age", span_in_seconds(status.heartbeat_age)},
                           {"delays", std::reduce(status.delay.counts.begin(), status.delay.counts.end())},
                           {"delay_sum", status.delay.sum_seconds},
                           {"choices", engine.choices},
                           {"hits", engine.hits},
                           {"users", engine.users},
                           {"items", engine.items},
                           {"cells", engine.cells},
                           {"memory", process_resident_bytes()},
                           {"rejected", status.rejects.total},
                           {"rejects", rejects}};
  if (!shards.empty()) page["shards"] = shards;
  return json_text(page);
}

}  // namespace freshet
