#include "connectors/kafka/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/errors.h"

namespace freshet {
namespace {

// A fetcher that finds its queue full sleeps for a second, unless a request wakes it.
constexpr std::size_t kRecordsBetweenWakes = 8192;
constexpr std::size_t kLagWorthWaking = 64;
constexpr int kWakeWaitMs = 20, kAwaitMs = 100;

SettingValues reader_properties(const ReaderOptions& options) {
  // A queued record costs some 400 bytes beside its payload, and one fetch can overshoot the queue's limits by what it
  // unpacks to. The broker sends a batch whole even if it is larger than a fetch.
  const auto fetch_for = [](std::size_t bytes) {
    return std::to_string(std::clamp<std::size_t>(bytes / 128, 16'384, kMiB));
  };
  const std::size_t queue_bytes = options.memory_bytes / std::max<std::size_t>(options.separate_partitions, 1);
  const std::string fetch_bytes = fetch_for(options.memory_bytes);
  return {{"enable.partition.eof", "true"},
          {"check.crcs", "true"},
          {"auto.offset.reset", options.skip_missing_offsets ? "earliest" : "error"},
          {"isolation.level", options.uncommitted ? "read_uncommitted" : "read_committed"},
          {"fetch.wait.max.ms", "100"},
          {"fetch.error.backoff.ms", "100"},
          {"message.max.bytes", "16384"},  // For producers, but no fetch may be smaller.
          {"fetch.max.bytes", fetch_bytes},
          {"max.partition.fetch.bytes", fetch_for(queue_bytes)},
          {"queued.min.messages", std::to_string(std::max<std::size_t>(queue_bytes / 1200, 500))},
          {"queued.max.messages.kbytes", std::to_string(std::max<std::size_t>(queue_bytes / 4096, 64))}};
}

// Other errors pass, and librdkafka tries again.
void throw_if_lasting(const rd_kafka_message_t& message) {
  const std::string where =
      message.rkt == nullptr ? "Kafka"
                             : fmt::format("partition {} of {}", message.partition, rd_kafka_topic_name(message.rkt));
  switch (message.err) {
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      throw FatalError(fmt::format(
          "{} no longer has the records that come next: they aged out, or the topic was recreated. `freshet run` names "
          "the cause and the remedy when it starts again",
          where));
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      throw FatalError(fmt::format("reading {} is denied. Grant it to this client's user", where));
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR__FATAL:
      throw FatalError(fmt::format("cannot read {}: {}. Check the broker's log, and start again", where,
                                   rd_kafka_message_errstr(&message)));
    default: break;
  }
}

}  // namespace

KafkaReader::KafkaReader(const KafkaAccess& access, const ReaderOptions& options)
    : client_(access.without({"message.max.bytes"}), reader_properties(options)), options_(options) {
  rd_kafka_poll_set_consumer(client_.get());
  queue_.reset(rd_kafka_queue_get_consumer(client_.get()));
  if (options.event_fd >= 0) signal_arrivals(queue_.get(), options.event_fd);
}

void KafkaReader::add(const OffsetRanges& ranges) {
  Offsets starts;
  for (const auto& [partition, range] : ranges) {
    auto& [key, progress] = *partitions_.try_emplace(partition).first;
    progress.owner = this;
    progress.partition = &key;
    starts[partition] = progress.next = range.from;
    progress.to = range.to;
    if (options_.separate_partitions > 0) {
      progress.queue.reset(rd_kafka_queue_get_partition(client_.get(), partition.topic.c_str(), partition.number));
      rd_kafka_queue_forward(progress.queue.get(), nullptr);
      if (options_.event_fd >= 0) signal_arrivals(progress.queue.get(), options_.event_fd);
    }
  }
  const KafkaError error(rd_kafka_incremental_assign(client_.get(), partition_list(starts).get()));
  if (error)
    throw FatalError(fmt::format("cannot read from Kafka: {}. Start again", rd_kafka_error_string(error.get())));
}

const TopicRecord* KafkaReader::peek() {
  if (taken_since_wake_ >= kRecordsBetweenWakes) wake_fetchers();
  poll_shared_queue();
  if (head_.message) return &head_.record;
  if (taken_since_wake_ > 0) wake_fetchers();
  return nullptr;
}

void KafkaReader::poll_shared_queue() {
  while (!head_.message) {
    KafkaMessage message(rd_kafka_consumer_poll(client_.get(), 0));
    if (message) {
      take(std::move(message), head_);
    } else if (rd_kafka_queue_length(queue_.get()) == 0) {
      return;
    }
  }
}

const TopicRecord* KafkaReader::await(const Partition& partition) {
  Progress& progress = partitions_.at(partition);
  const TopicRecord* record = peek_in(progress, 0);
  return record != nullptr ? record : peek_in(progress, kAwaitMs);
}

const TopicRecord* KafkaReader::peek_in(Progress& progress, int wait_ms) {
  if (taken_since_wake_ >= kRecordsBetweenWakes) wake_fetchers();
  while (!progress.head.message) {
    KafkaMessage message(rd_kafka_consume_queue(progress.queue.get(), wait_ms));
    if (message) {
      take(std::move(message), progress.head);
    } else if (rd_kafka_queue_length(progress.queue.get()) == 0) {
      poll_shared_queue();
      if (taken_since_wake_ > 0 && progress.lag() > 0) wake_fetchers();
      return nullptr;
    }
  }
  return &progress.head.record;
}

void KafkaReader::take(KafkaMessage message, Head& head) {
  const bool is_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (message->err != 0 && !is_end) return throw_if_lasting(*message);
  Progress& progress = progress_of(*message);
  if (progress.at_end && progress.to != kNoEnd) return;
  if (!is_end && message->offset < progress.next) return;

  head.record = {progress.partition, std::min(message->offset, progress.to), is_end || message->offset >= progress.to};
  progress.at_end = head.record.is_end;
  progress.next = std::max(progress.next, head.record.offset + (progress.at_end ? 0 : 1));
  if (!progress.at_end) {
    head.record.content = {nullable_bytes(message->key, message->key_len),
                           nullable_bytes(message->payload, message->len)};
    const std::int64_t milliseconds = rd_kafka_message_timestamp(message.get(), nullptr);
    if (milliseconds >= 0)
      head.record.content.timestamp = std::min(milliseconds, INT64_MAX / kMillisecond) * kMillisecond;
    ++taken_since_wake_;
  } else if (progress.to != kNoEnd) {
    rd_kafka_pause_partitions(client_.get(), partition_list({{*progress.partition, 0}}).get());
  }
  head.message = std::move(message);
}

KafkaReader::Progress& KafkaReader::progress_of(const rd_kafka_message_t& message) {
  const char* topic = rd_kafka_topic_name(message.rkt);
  if (last_progress_ == nullptr || last_progress_->partition->number != message.partition ||
      last_progress_->partition->topic != topic) {
    last_progress_ = &partitions_.at({topic, message.partition});
  }
  return *last_progress_;
}

std::uint64_t KafkaReader::Progress::lag() const {
  std::int64_t low = 0, high = 0;
  rd_kafka_get_watermark_offsets(owner->client_.get(), partition->topic.c_str(), partition->number, &low, &high);
  return std::max<std::int64_t>(0, std::min(high, to) - next);
}

std::uint64_t KafkaReader::lag() const {
  std::uint64_t lag = 0;
  for (const auto& entry : partitions_) lag += entry.second.lag();
  return lag;
}

// Any request will do, and its answer is not needed. This one goes to the leader of every partition that is behind.
void KafkaReader::wake_fetchers() {
  taken_since_wake_ = 0;
  std::size_t queued = rd_kafka_queue_length(queue_.get());
  for (const auto& entry : partitions_)
    queued += entry.second.queue ? rd_kafka_queue_length(entry.second.queue.get()) : 0;
  if (lag() < queued + kLagWorthWaking) return;
  Offsets behind;
  for (const auto& [partition, progress] : partitions_) {
    if (progress.lag() > 0) behind[partition] = RD_KAFKA_OFFSET_END;
  }
  if (!behind.empty()) rd_kafka_offsets_for_times(client_.get(), partition_list(behind).get(), kWakeWaitMs);
}

}  // namespace freshet
