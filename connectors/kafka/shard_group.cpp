#include "connectors/kafka/shard_group.h"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include <span>

#include "engine/base/errors.h"

namespace freshet {
namespace {

// The eager `range`, since the cooperative assignor of older librdkafka can keep a wrong owner or hang.
SettingValues membership_properties(const std::string& group, const std::string& instance, Time session) {
  return {{"group.id", group},
          {"group.instance.id", instance},
          {"partition.assignment.strategy", "range"},
          {"session.timeout.ms", std::to_string(session / kMillisecond)},
          {"max.poll.interval.ms", std::to_string(2 * session / kMillisecond)},
          {"heartbeat.interval.ms", "500"},
          {"enabled_events", std::to_string(RD_KAFKA_EVENT_REBALANCE)}};
}

// cluster.session and the state decide these.
KafkaAccess member_access(const KafkaAccess& access) {
  return access.without({"session.timeout.ms", "max.poll.interval.ms", "heartbeat.interval.ms", "group.instance.id"});
}

}  // namespace

KafkaShardGroup::KafkaShardGroup(const KafkaAccess& access, const std::string& group, const std::string& instance,
                                 const std::string& topic, Time session, int event_fd)
    : group_(group),
      event_fd_(event_fd),
      client_(member_access(access), membership_properties(group, instance, session)) {
  rd_kafka_poll_set_consumer(client_.get());
  events_.reset(rd_kafka_queue_get_consumer(client_.get()));
  const PartitionList topics = partition_list({{{topic, RD_KAFKA_PARTITION_UA}, 0}});
  if (const rd_kafka_resp_err_t error = rd_kafka_subscribe(client_.get(), topics.get()); error != 0)
    throw FatalError(fmt::format("cannot join the group {} ({}). Check kafka.group", group, rd_kafka_err2str(error)));
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Assignment KafkaShardGroup::assignment() const {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) throw FatalError(failure_);
  return assignment_;
}

void KafkaShardGroup::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) serve();
  // Leaving spares the others the wait for the session's end, but is not worth waiting long for.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
  // A member with an instance id leaves only if it gives up its assignment before it closes. Only this thread sets
  // that.
  rd_kafka_unsubscribe(client_.get());
  while (assignment_.shards && std::chrono::steady_clock::now() < deadline) serve();
  if (rd_kafka_error_t* error = rd_kafka_consumer_close_queue(client_.get(), events_.get()))
    return rd_kafka_error_destroy(error);
  while (rd_kafka_consumer_closed(client_.get()) == 0 && std::chrono::steady_clock::now() < deadline) serve();
}

void KafkaShardGroup::serve() {
  const KafkaEvent event(rd_kafka_queue_poll(events_.get(), 100));
  if (!event) return;
  const rd_kafka_resp_err_t code = rd_kafka_event_error(event.get());
  if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_REBALANCE) {
    if (code != RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED && code != RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT &&
        code != RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL && code != RD_KAFKA_RESP_ERR__FATAL) {
      return;
    }
    const std::lock_guard lock(mutex_);
    failure_ = fmt::format("cannot join the group {} ({}). Check this client's rights, kafka.group and cluster.session",
                           group_, rd_kafka_err2str(code));
    return;
  }
  std::optional<std::set<std::uint32_t>> assigned;
  if (code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
    const rd_kafka_topic_partition_list_t* list = rd_kafka_event_topic_partition_list(event.get());
    assigned.emplace();
    for (const rd_kafka_topic_partition_t& entry : std::span(list->elems, list->cnt)) assigned->insert(entry.partition);
  }
  // An empty assignment completes the rebalance, and fetches nothing.
  rd_kafka_assign(client_.get(), assigned ? partition_list({}).get() : nullptr);
  const std::lock_guard lock(mutex_);
  assignment_ = {assignment_.generation + 1, std::move(assigned)};
  if (event_fd_ >= 0) eventfd_write(event_fd_, 1);
}

}  // namespace freshet
