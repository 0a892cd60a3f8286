#include "connectors/kafka/shard_writer.h"

#include <fmt/format.h>
#include <sys/eventfd.h>

#include "connectors/kafka/cluster.h"
#include "engine/base/check.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// A transaction costs the broker several writes, which the lists of this long share.
constexpr std::chrono::milliseconds kTransactionSpacing(50), kTransactionSpacingInBacklog(500);
constexpr int kTransactionCallMs = 1000;
constexpr std::size_t kWaitingRecordOverhead = 128;

struct WriterLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A quarter of the memory each is for the waiting records, those being committed, librdkafka's copies, and its batches.
SettingValues shard_writer_properties(const KafkaShardWriter::Options& options) {
  return {{"transactional.id", options.transactional_id()},
          {"transaction.timeout.ms", "30000"},
          {"partitioner", "murmur2_random"},
          {"linger.ms", "2"},
          {"retry.backoff.ms", "20"},
          {"compression.type", "lz4"},
          {"batch.size", "262144"},
          {"message.max.bytes", std::to_string(std::min(options.memory_bytes / 5, 16 * kMiB))},
          {"queue.buffering.max.kbytes", std::to_string(options.memory_bytes / 4 / 1024)},
          {"queue.buffering.max.messages", std::to_string(options.memory_bytes / 4 / 256)}};
}

// The transaction's timeout and the buffer's size decide these.
KafkaAccess shard_writer_access(const KafkaAccess& access) {
  return access.without({"message.timeout.ms", "delivery.timeout.ms", "socket.timeout.ms", "message.max.bytes"});
}

}  // namespace

// A producer takes its transactional id only when asked to.
void KafkaShardWriter::check_settings(const KafkaAccess& access, const Options& options) {
  const KafkaClient unused(shard_writer_access(access), shard_writer_properties(options),
                           [](const rd_kafka_message_t&) {});
}

KafkaShardWriter::KafkaShardWriter(const KafkaAccess& access, Options options)
    : access_(access),
      options_(std::move(options)),
      client_(shard_writer_access(access), shard_writer_properties(options_),
              [this](const rd_kafka_message_t& message) {
                if (message.err != 0)
                  note_refusal(message.err, fmt::format("a record for the topic {}", rd_kafka_topic_name(message.rkt)));
              }) {
  for (const ShardTopic topic : {ShardTopic::kOutput, ShardTopic::kShards})
    topics_[topic] = client_.topic(options_.topics.name_of(topic));
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

KafkaShardWriter::State KafkaShardWriter::state() const {
  const std::lock_guard lock(mutex_);
  if (!refusal_.empty()) throw FatalError(refusal_);
  return state_;
}

std::string KafkaShardWriter::cause_of_loss() const {
  const std::lock_guard lock(mutex_);
  return loss_;
}

Offsets KafkaShardWriter::ends_at_start() const {
  const std::lock_guard lock(mutex_);
  return ends_;
}

std::size_t KafkaShardWriter::uncommitted() const {
  const std::lock_guard lock(mutex_);
  return uncommitted_;
}

bool KafkaShardWriter::congested() const {
  const std::lock_guard lock(mutex_);
  return is_half_full();
}

void KafkaShardWriter::send(ShardTopic topic, std::string_view key, std::optional<std::string_view> value) {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, std::chrono::milliseconds(20),
                            [this] { return waiting_bytes_ < options_.memory_bytes / 4; })) {
    lock.unlock();
    options_.blocked();
    lock.lock();
  }
  if (state_ == State::kLost) return;
  const bool was_congested = is_half_full();
  waiting_bytes_ += key.size() + value.value_or("").size() + kWaitingRecordOverhead;
  waiting_[topic].add(key, value);
  ++uncommitted_;
  if (++waiting_count_ == 1 || was_congested != is_half_full()) changed_.notify_all();
}

void KafkaShardWriter::run(const std::stop_token& stop) {
  try {
    fence(stop);
    Records taken;
    for (auto next = std::chrono::steady_clock::now(); true;) {
      if (options_.event_fd >= 0) eventfd_write(options_.event_fd, 1);
      std::unique_lock lock(mutex_);
      changed_.wait_until(lock, stop, next, [this] { return is_half_full(); });
      changed_.wait(lock, stop, [this] { return waiting_count_ > 0; });
      if (stop.stop_requested()) return;
      std::swap(taken, waiting_);
      const std::size_t count = std::exchange(waiting_count_, 0);
      waiting_bytes_ = 0;
      changed_.notify_all();
      lock.unlock();
      next = std::chrono::steady_clock::now() + (backlog_ ? kTransactionSpacingInBacklog : kTransactionSpacing);
      commit(taken, stop);
      lock.lock();
      FRESHET_CHECK(uncommitted_ >= count);
      uncommitted_ -= count;
      for (auto& [topic, records] : taken) records.clear();
    }
  } catch (const std::exception& error) {
    rd_kafka_poll(client_.get(), 0);  // A delivery report may tell the cause.
    const std::lock_guard lock(mutex_);
    if (dynamic_cast<const WriterLost*>(&error) == nullptr) refusal_ = error.what();
    state_ = State::kLost;
    loss_ = error.what();
    waiting_ = {};
    waiting_count_ = waiting_bytes_ = uncommitted_ = 0;
    changed_.notify_all();
    if (options_.event_fd >= 0) eventfd_write(options_.event_fd, 1);
  }
}

// Kafka answers only once the earlier writer's last transaction is committed or aborted.
void KafkaShardWriter::fence(const std::stop_token& stop) {
  insist([this] { return rd_kafka_init_transactions(client_.get(), kTransactionCallMs); }, stop);
  Cluster cluster(access_, access_.settings.group, [&stop](const Awaited&) {
    if (stop.stop_requested()) throw WriterLost("it was closed");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  Offsets ends;
  for (const auto& [topic, handle] : topics_) {
    for (const auto& [partition, extent] : cluster.extents(options_.topics.name_of(topic))) ends[partition] = extent.to;
    // Otherwise the first record for a topic can wait a second.
    const rd_kafka_metadata_t* metadata = nullptr;
    if (rd_kafka_metadata(client_.get(), 0, handle.get(), &metadata, kTransactionCallMs) == 0)
      rd_kafka_metadata_destroy(metadata);
  }
  const std::lock_guard lock(mutex_);
  FRESHET_CHECK(state_ == State::kFencing);
  ends_ = std::move(ends);
  state_ = State::kWriting;
}

void KafkaShardWriter::commit(const Records& taken, const std::stop_token& stop) {
  insist([this] { return rd_kafka_begin_transaction(client_.get()); }, stop);
  for (const auto& [topic, records] : taken) {
    records.for_each([&, to = topic](std::string_view key, std::optional<std::string_view> value) {
      produce(to, key, value, stop);
    });
  }
  insist([this] { return rd_kafka_commit_transaction(client_.get(), kTransactionCallMs); }, stop);
}

void KafkaShardWriter::produce(ShardTopic topic, std::string_view key, std::optional<std::string_view> value,
                               const std::stop_token& stop) {
  const bool is_list = topic == ShardTopic::kOutput;
  const std::int32_t partition = is_list ? RD_KAFKA_PARTITION_UA : static_cast<std::int32_t>(options_.shard);
  KafkaHeaders headers = is_list ? packed_headers(options_.list_headers) : nullptr;
  while (const rd_kafka_resp_err_t error =
             rd_kafka_producev(client_.get(), RD_KAFKA_VTYPE_RKT, topics_[topic].get(), RD_KAFKA_VTYPE_PARTITION,
                               partition, RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(),
                               key.size(), RD_KAFKA_VTYPE_VALUE, value ? value->data() : nullptr,
                               value.value_or("").size(), RD_KAFKA_VTYPE_HEADERS, headers.get(), RD_KAFKA_VTYPE_END)) {
    note_refusal(error, "a record for the topic " + options_.topics.name_of(topic));
    if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL || stop.stop_requested()) throw WriterLost(rd_kafka_err2str(error));
    rd_kafka_poll(client_.get(), 20);
  }
  std::ignore = headers.release();
}

// A failed transaction is not aborted here: the shard's next writer does that by taking the id.
void KafkaShardWriter::insist(const std::function<rd_kafka_error_t*()>& call, const std::stop_token& stop) {
  while (const KafkaError error{call()}) {
    note_refusal(rd_kafka_error_code(error.get()), "the transactional id " + options_.transactional_id());
    if (rd_kafka_error_is_retriable(error.get()) == 0 || stop.stop_requested())
      throw WriterLost(rd_kafka_error_string(error.get()));
    rd_kafka_poll(client_.get(), 10);
  }
}

void KafkaShardWriter::note_refusal(rd_kafka_resp_err_t error, const std::string& of_what) {
  std::string_view remedy;
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      remedy = "Raise the topic's max.message.bytes, or make the lists shorter";
      break;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      remedy = "Grant this client the rights in docs/cluster.md";
      break;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT: remedy = "Lower kafka.client.transaction.timeout.ms"; break;
    default: return;
  }
  const std::lock_guard lock(mutex_);
  if (refusal_.empty())
    refusal_ = fmt::format("Kafka refused {} ({}). {}, and start again", of_what, rd_kafka_err2str(error), remedy);
}

}  // namespace freshet
