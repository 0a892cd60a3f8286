#include "connectors/kafka/kafka_broker.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <set>
#include <thread>

#include "connectors/common/log.h"
#include "connectors/kafka/held_records.h"
#include "connectors/kafka/lease.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/reader.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// The Broker on librdkafka. A watcher thread does what may block: the lease, commits, and looking at the topics.
class KafkaBroker final : public Broker {
 public:
  KafkaBroker(const KafkaAccess& access, const BrokerOptions& options)
      : access_(access),
        options_(options),
        list_headers_(list_headers(access.settings)),
        cluster_(access, OutputLease::group_for(topics().output), options.wait),
        group_(access, {}) {
    prepare_topics();
    producer_.emplace(access, access.memory_bytes * 3 / 8, options.blocked, options.event_fd);
    producer_->prepare(topics().output);
    producer_->prepare(topics().dead_letters);
    lease_.emplace(cluster_, topics().output, options.holder, options.holder_is_cluster);
    watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }

  std::string cluster_id() override { return cluster_.id(); }
  OffsetRanges extents(const std::string& topic) override { return cluster_.extents(topic); }
  Offsets offsets_at(const std::string& topic, Time time) override { return cluster_.offsets_at(topic, time); }
  void pause() override {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    options_.blocked();
  }

  std::unique_ptr<PartitionReaders> follow_input(const OffsetRanges& ranges) override {
    return open_reader(ranges, {.memory_bytes = access_.memory_bytes / 2,
                                .event_fd = options_.event_fd,
                                .separate_partitions = std::max<std::size_t>(ranges.size(), 1)});
  }
  std::unique_ptr<TopicReader> look_up(const OffsetRanges& ranges) override { return open_look_up(ranges, false); }
  std::unique_ptr<TopicReader> look_up_uncommitted(const OffsetRanges& ranges) override {
    return open_look_up(ranges, true);
  }

  std::vector<Partition> input_partitions() override {
    const std::lock_guard lock(mutex_);
    std::vector<Partition> partitions;
    for (const std::string& topic : topics().followed()) {
      for (int number = 0; number < partition_counts_[topic]; ++number) partitions.push_back({topic, number});
    }
    return partitions;
  }

  void commit_offsets(const Offsets& offsets) override {
    const std::lock_guard lock(mutex_);
    offsets_to_commit_ = offsets;
  }

  void publish(std::string_view key, std::optional<std::string_view> value) override {
    held_.add(key, value);
    if (held_.is_full()) release_held();
  }
  void dead_letter(const DeadLetter& letter) override { producer_->send_dead_letter(topics().dead_letters, letter); }
  std::size_t unacknowledged() const override { return producer_->unacknowledged() + held_.count(); }
  bool congested() const override { return producer_->congested(); }
  bool reachable() const override { return unanswered_checks_ < 2; }

  void poll(const Delivered& delivered) override {
    producer_->poll(0, [&](std::int32_t partition, std::int64_t offset) {
      if (partition == 0) lease_position_ = offset + 1;
      delivered(partition, offset);
    });
    if (producer_->unacknowledged() == 0 || held_.is_overdue()) release_held();
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::unique_ptr<TopicReader> open_look_up(const OffsetRanges& ranges, bool uncommitted) {
    return open_reader(ranges, {.memory_bytes = access_.memory_bytes / 8,
                                .skip_missing_offsets = true,
                                .uncommitted = uncommitted,
                                .event_fd = options_.event_fd});
  }

  const KafkaSettings& topics() const { return access_.settings; }

  void release_held() {
    held_.release([this](std::string_view key, std::optional<std::string_view> value) {
      producer_->send(topics().output, key, value, list_headers_);
    });
  }

  std::unique_ptr<KafkaReader> open_reader(const OffsetRanges& ranges, const ReaderOptions& options) const {
    auto reader = std::make_unique<KafkaReader>(access_, options);
    reader->add(ranges);
    return reader;
  }

  void prepare_topics() {
    const KafkaSettings& names = topics();
    std::set<std::string> distinct = {names.output, names.dead_letters};
    for (const std::string& topic : names.followed()) distinct.insert(topic);
    if (distinct.size() != names.followed().size() + 2)
      throw UsageError("kafka.input, kafka.items, kafka.output and kafka.dead_letters must name different topics");
    cluster_.create(names.output, {{"cleanup.policy", "compact"}}, {compaction_deadline(names)});
    const std::string kept_longer = "Rejected records, an erased user's too, may outlast kafka.dead_letter_retention";
    cluster_.create(
        names.dead_letters, {{"cleanup.policy", "delete"}},
        {{"retention.ms", config_milliseconds(names.dead_letter_retention), kept_longer},
         // Only a closed segment expires.
         {"segment.ms", config_milliseconds(std::max(names.dead_letter_retention / 7, kHour)), kept_longer},
         {"max.message.bytes", std::to_string(2 * kMiB), "The largest rejected records keep only their headers"}});
    if (!options_.accept_uncompacted) {
      cluster_.require_compaction(names.output,
                                  "lists that seldom change would age out of it. Set cleanup.policy=compact, or accept "
                                  "that with --accept-uncompacted " +
                                      names.output);
    }
    partition_counts_[names.output] = cluster_.partitions(names.output);
    for (const std::string& topic : names.followed()) {
      while ((partition_counts_[topic] = cluster_.partitions(topic)) == 0) {
        cluster_.wait_for({fmt::format("the input topic {}, which does not exist yet; create it, or set kafka.{}",
                                       topic, topic == names.items ? "items" : "input")});
      }
    }
  }

  void watch(const std::stop_token& stop) {
    try {
      std::condition_variable_any never;
      for (int second = 1;; ++second) {
        std::unique_lock lock(mutex_);
        never.wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
        lock.unlock();
        commit_waiting_offsets();
        if (stop.stop_requested()) break;
        lease_->renew(lease_position_);
        if (second % 3 == 0) check_topics(stop);
        rd_kafka_poll(cluster_.client().get(), 0);
        rd_kafka_poll(group_.get(), 0);
      }
      lease_->release(lease_position_);
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
    }
  }

  void commit_waiting_offsets() {
    std::unique_lock lock(mutex_);
    const Offsets offsets = offsets_to_commit_;
    lock.unlock();
    if (offsets == committed_offsets_) return;
    const rd_kafka_resp_err_t error = group_.commit(partition_list(offsets), 1500);
    if (error == 0) committed_offsets_ = offsets;
    // Negative codes are the client's own, such as a timeout, which it has logged.
    if (error > 0 && std::exchange(last_commit_error_, error) != error) {
      log_warning(fmt::format("Kafka takes no offsets for the group {} ({}); only lag monitors are affected",
                              topics().group, rd_kafka_err2str(error)));
    }
  }

  void check_topics(const std::stop_token& stop) {
    for (auto& [topic, known] : partition_counts_) {
      const std::optional<int> count = stop.stop_requested() ? std::nullopt : cluster_.try_partitions(topic);
      unanswered_checks_ = count ? 0 : unanswered_checks_ + 1;
      if (!count) return;
      // A broker that has just started may not know of every topic.
      if (*count < known) {
        if (++times_missing_[topic] < 3) continue;
        throw FatalError(
            fmt::format("the topic {} was deleted. `freshet run` names the remedy when it starts again", topic));
      }
      times_missing_.erase(topic);
      if (*count > known && topic == topics().output) {
        throw FatalError(fmt::format(
            "partitions were added to {}, which moves its keys. Start again with a new kafka.output", topic));
      }
      const std::lock_guard lock(mutex_);
      known = *count;
    }
  }

  const KafkaAccess access_;
  const BrokerOptions options_;
  const RecordHeaders list_headers_;
  Cluster cluster_;
  KafkaClient group_;
  std::optional<KafkaProducer> producer_;
  HeldRecords held_;
  std::atomic<std::int64_t> lease_position_ = 0;
  std::atomic<int> unanswered_checks_ = 0;

  // The watcher's own.
  std::optional<OutputLease> lease_;
  std::map<std::string, int> times_missing_;
  Offsets committed_offsets_;
  rd_kafka_resp_err_t last_commit_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;

  std::mutex mutex_;
  std::map<std::string, int> partition_counts_;
  Offsets offsets_to_commit_;
  std::exception_ptr failure_;
  std::jthread watcher_;
};

}  // namespace

RecordHeaders list_headers(const KafkaSettings& settings) {
  return {{kInputHeader, fmt::format("{}", fmt::join(settings.inputs, ","))}};
}

std::unique_ptr<Broker> connect_broker(const KafkaAccess& access, const BrokerOptions& options) {
  return std::make_unique<KafkaBroker>(access, options);
}

}  // namespace freshet
