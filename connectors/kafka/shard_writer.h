#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "connectors/kafka/client.h"

namespace freshet {

// Writes one shard's records in transactions, from a thread of its own. It begins by taking the shard's transactional
// id, after which Kafka commits nothing more of any earlier writer. One thread makes all calls.
class ShardWriter {
 public:
  static constexpr std::int32_t kByKey = RD_KAFKA_PARTITION_UA;

  struct Options {
    std::string transactional_id;
    std::vector<std::string> topics;
    std::size_t memory_bytes = 0;
    int event_fd = -1;              // Signalled at each change of state, and after each commit.
    std::function<void()> blocked;  // Called again and again while the buffer is full. It may throw.
    RecordHeaders headers;          // For each record of the first topic.
  };
  ShardWriter(const KafkaAccess& access, Options options);

  // kLost is for good: another writer has the id, or a transaction failed. What was not committed is gone.
  enum class State { kFencing, kWriting, kLost };
  // Throws FatalError for a refusal that a new writer would meet too.
  State state() const;
  std::string cause_of_loss() const;
  // Once it is writing: all that earlier writers committed lies before these offsets.
  Offsets ends_at_start() const;

  // `topic` is a place in Options::topics. Records are committed in order.
  void send(std::size_t topic, std::int32_t partition, std::string_view key, std::optional<std::string_view> value);
  // While input waits, prompt lists are worth little, so transactions are fewer and larger.
  void set_behind(bool behind) { behind_ = behind; }
  std::size_t uncommitted() const;
  bool congested() const;

 private:
  struct Record {
    std::size_t topic;
    std::int32_t partition;
    std::size_t key_size;
    std::optional<std::size_t> value_size;
  };
  struct Records {
    std::vector<Record> records;
    std::string bytes;  // Each record's key and value in turn.
  };

  void run(const std::stop_token& stop);
  void fence(const std::stop_token& stop);
  void commit(const Records& taken, const std::stop_token& stop);
  void insist(const std::function<rd_kafka_error_t*()>& call, const std::stop_token& stop);
  void note_refusal(rd_kafka_resp_err_t error, const std::string& of_what);

  const KafkaAccess access_;
  const Options options_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  State state_ = State::kFencing;
  std::string loss_, refusal_;
  Offsets ends_;
  Records waiting_;
  std::size_t waiting_bytes_ = 0, uncommitted_ = 0;

  std::atomic<bool> behind_ = false;

  KafkaClient client_;
  std::vector<KafkaTopic> topics_;
  std::jthread thread_;
};

}  // namespace freshet
