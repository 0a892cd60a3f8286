#include "connectors/kafka/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "connectors/common/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr int kClusterAttemptMs = 2000;
constexpr int kAdminAttemptMs = 5000;

// Negative codes are the client's own, and mostly about a connection.
bool admin_error_passes(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__UNDERFLOW: return false;
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR_THROTTLING_QUOTA_EXCEEDED: return true;
    default: return error < RD_KAFKA_RESP_ERR_UNKNOWN;
  }
}

bool refuses_topic_settings(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_INVALID_CONFIG || error == RD_KAFKA_RESP_ERR_POLICY_VIOLATION ||
         error == RD_KAFKA_RESP_ERR_INVALID_REQUEST;
}

}  // namespace

WishedSetting compaction_deadline(const KafkaSettings& settings) {
  return {"max.compaction.lag.ms", config_milliseconds(settings.compaction_deadline),
          "An erased user's old records stay in it until the broker chooses to compact, whatever "
          "kafka.compaction_deadline says"};
}

std::string config_milliseconds(Time span) { return std::to_string(std::max<Time>(1, span / kMillisecond)); }

Cluster::Cluster(const KafkaAccess& access, const std::string& group, Patience patience)
    : access_(access),
      patience_(std::move(patience)),
      client_(access, {{"group.id", group}, {"isolation.level", "read_uncommitted"}}) {}

void Cluster::wait_for(const Awaited& awaited) {
  while (rd_kafka_poll(client_.get(), 0) > 0) {
  }
  if (const std::string refusal = client_.refusal(); !refusal.empty()) throw FatalError(refusal);
  patience_(awaited);
}

std::string Cluster::id() {
  partitions(access_.settings.inputs.front());  // The answer brings the id with it.
  char* text = rd_kafka_clusterid(client_.get(), kClusterAttemptMs);
  std::string id = text == nullptr ? "" : text;
  rd_kafka_mem_free(client_.get(), text);
  return id;
}

std::optional<int> Cluster::try_partitions(const std::string& topic) const {
  const rd_kafka_metadata_t* answer = nullptr;
  if (rd_kafka_metadata(client_.get(), 0, client_.topic(topic).get(), &answer, kClusterAttemptMs) != 0)
    return std::nullopt;
  const std::unique_ptr<const rd_kafka_metadata_t, KafkaDeleter<rd_kafka_metadata_destroy>> metadata(answer);
  if (metadata->topic_cnt != 1) return std::nullopt;
  switch (metadata->topics->err) {
    case RD_KAFKA_RESP_ERR_NO_ERROR: return metadata->topics->partition_cnt;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART: return 0;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      throw FatalError(fmt::format("Kafka denies access to the topic {}. Grant it to this client's user", topic));
    default: return std::nullopt;
  }
}

int Cluster::partitions(const std::string& topic) {
  while (true) {
    if (const std::optional<int> count = try_partitions(topic)) return *count;
    rd_kafka_poll(client_.get(), 0);
    const std::string error = client_.last_error();
    wait_for({.what = fmt::format("Kafka at {} ({})", access_.brokers, error.empty() ? "no answer" : error),
              .unreachable = true});
  }
}

Offsets Cluster::list_offsets(const std::string& topic, std::int64_t milliseconds_or_end) {
  while (true) {
    // Asking for the partitions each time also tells the client of new leaders.
    Offsets offsets;
    for (int number = partitions(topic); number-- > 0;) offsets[{topic, number}] = milliseconds_or_end;
    if (offsets.empty()) {
      wait_for({"the topic " + topic + " to exist"});
      continue;
    }
    const PartitionList list = partition_list(offsets);
    rd_kafka_resp_err_t error = rd_kafka_offsets_for_times(client_.get(), list.get(), kClusterAttemptMs);
    for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt)) {
      offsets[{topic, entry.partition}] = entry.offset;
      if (entry.err != 0) error = entry.err;
      // A partition without a leader is left as it was.
      if (error == 0 && milliseconds_or_end < 0 && entry.offset < 0) error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      if (error == 0 && milliseconds_or_end > 0 && entry.offset == milliseconds_or_end)
        error = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    if (error == 0) return offsets;
    wait_for({fmt::format("the offsets of the topic {} ({})", topic, rd_kafka_err2str(error))});
  }
}

OffsetRanges Cluster::extents(const std::string& topic) {
  const Offsets starts = list_offsets(topic, RD_KAFKA_OFFSET_BEGINNING);
  Offsets ends = list_offsets(topic, RD_KAFKA_OFFSET_END);
  OffsetRanges extents;
  for (const auto& [partition, start] : starts) extents[partition] = {start, ends[partition]};
  return extents;
}

Offsets Cluster::offsets_at(const std::string& topic, Time time) {
  if (time < kDay) return list_offsets(topic, RD_KAFKA_OFFSET_BEGINNING);
  // The ends come first: a record that arrives between the two questions is then not passed over.
  Offsets offsets = list_offsets(topic, RD_KAFKA_OFFSET_END);
  for (const auto& [partition, offset] : list_offsets(topic, (time + kMillisecond - 1) / kMillisecond)) {
    if (offset >= 0) offsets[partition] = offset;
  }
  return offsets;
}

KafkaEvent Cluster::administer(const std::function<void(rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>& request) {
  const std::unique_ptr<rd_kafka_AdminOptions_t, KafkaDeleter<rd_kafka_AdminOptions_destroy>> options(
      rd_kafka_AdminOptions_new(client_.get(), RD_KAFKA_ADMIN_OP_ANY));
  std::array<char, 256> unused{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kAdminAttemptMs, unused.data(), unused.size());
  const KafkaQueue queue(rd_kafka_queue_new(client_.get()));
  while (true) {
    request(options.get(), queue.get());
    KafkaEvent event(rd_kafka_queue_poll(queue.get(), -1));
    if (!admin_error_passes(rd_kafka_event_error(event.get()))) return event;
    wait_for({fmt::format("Kafka's controller ({})", rd_kafka_event_error_string(event.get()))});
  }
}

Cluster::Creation Cluster::try_to_create(const std::string& topic, const SettingValues& config, bool validate_only) {
  std::array<char, 256> unused{};
  constexpr int kBrokersOwnReplication = -1;
  const std::unique_ptr<rd_kafka_NewTopic_t, KafkaDeleter<rd_kafka_NewTopic_destroy>> wanted(
      rd_kafka_NewTopic_new(topic.c_str(), static_cast<int>(access_.settings.partitions), kBrokersOwnReplication,
                            unused.data(), unused.size()));
  for (const auto& [name, value] : config) rd_kafka_NewTopic_set_config(wanted.get(), name.c_str(), value.c_str());
  while (true) {
    const KafkaEvent event = administer([&](rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
      rd_kafka_AdminOptions_set_validate_only(options, validate_only ? 1 : 0, unused.data(), unused.size());
      rd_kafka_NewTopic_t* one = wanted.get();
      rd_kafka_CreateTopics(client_.get(), &one, 1, options, queue);
    });
    if (const rd_kafka_resp_err_t error = rd_kafka_event_error(event.get()); error != 0)
      return {error, rd_kafka_event_error_string(event.get())};
    std::size_t count = 0;
    const rd_kafka_topic_result_t* result =
        *rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event.get()), &count);
    const rd_kafka_resp_err_t error = rd_kafka_topic_result_error(result);
    const char* detail = rd_kafka_topic_result_error_string(result);
    if (!admin_error_passes(error)) return {error, detail != nullptr ? detail : rd_kafka_err2str(error)};
    wait_for({fmt::format("Kafka's controller ({})", rd_kafka_err2str(error))});
  }
}

void Cluster::create(const std::string& topic, const SettingValues& config, const std::vector<WishedSetting>& wishes) {
  if (partitions(topic) > 0) return;
  SettingValues allowed = config;
  for (const WishedSetting& wish : wishes) allowed[wish.name] = wish.value;
  Creation creation = try_to_create(topic, allowed, /*validate_only=*/false);
  std::vector<std::string> warnings;
  if (refuses_topic_settings(creation.error) && !wishes.empty()) {
    // Brokers name the setting at fault each in their own words, or not at all.
    allowed = config;
    for (const WishedSetting& wish : wishes) {
      allowed[wish.name] = wish.value;
      const Creation trial = try_to_create(topic, allowed, /*validate_only=*/true);
      if (!refuses_topic_settings(trial.error)) continue;
      allowed.erase(wish.name);
      warnings.push_back(fmt::format("Kafka refused {}={} for the topic {} ({}). {}", wish.name, wish.value, topic,
                                     trial.detail, wish.otherwise));
    }
    creation = try_to_create(topic, allowed, /*validate_only=*/false);
  }
  if (creation.error != 0 && creation.error != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    throw FatalError(
        fmt::format("Kafka would not create the topic {} ({}). Create it yourself; docs/kafka.md has its settings",
                    topic, creation.detail));
  }
  if (creation.error == 0) log_info("created the topic " + topic);
  std::ranges::for_each(warnings, log_warning);
  while (partitions(topic) == 0) wait_for({"the new topic " + topic});
}

void Cluster::require_compaction(const std::string& topic, const std::string& otherwise) {
  const std::optional<std::string> policy = topic_config(topic, "cleanup.policy");
  if (!policy) {
    log_warning(fmt::format("Kafka does not tell whether {} is compacted; make sure that it is", topic));
  } else if (*policy != "compact") {
    throw FatalError(fmt::format("the topic {} has cleanup.policy={}, so {}", topic, *policy, otherwise));
  }
}

std::optional<std::string> Cluster::topic_config(const std::string& topic, const std::string& name) {
  const std::unique_ptr<rd_kafka_ConfigResource_t, KafkaDeleter<rd_kafka_ConfigResource_destroy>> wanted(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const KafkaEvent event = administer([&](const rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
    rd_kafka_ConfigResource_t* one = wanted.get();
    rd_kafka_DescribeConfigs(client_.get(), &one, 1, options, queue);
  });
  if (rd_kafka_event_error(event.get()) != 0) return std::nullopt;
  std::size_t count = 0;
  const rd_kafka_ConfigResource_t* resource =
      *rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(event.get()), &count);
  const rd_kafka_ConfigEntry_t** entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    if (name == rd_kafka_ConfigEntry_name(entry) && value != nullptr) return value;
  }
  return std::nullopt;
}

}  // namespace freshet
