#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "connectors/kafka/client.h"
#include "connectors/kafka/cluster_transport.h"
#include "engine/store/packed_records.h"

namespace freshet {

// A ShardWriter on a transactional producer, which fences by taking the shard's transactional id. It commits from a
// thread of its own.
class KafkaShardWriter final : public ShardWriter {
 public:
  struct Options {
    ClusterTopics topics;
    std::uint32_t shard = 0;
    std::size_t memory_bytes = 0;
    int event_fd = -1;              // Signalled at each change of state, and after each commit.
    std::function<void()> blocked;  // Called again and again while the buffer is full. It may throw.
    RecordHeaders list_headers;

    std::string transactional_id() const { return topics.shards + "." + std::to_string(shard); }
  };
  KafkaShardWriter(const KafkaAccess& access, Options options);
  // Throws the UsageError that the constructor would, and fences nobody.
  static void check_settings(const KafkaAccess& access, const Options& options);

  State state() const override;
  std::string cause_of_loss() const override;
  Offsets ends_at_start() const override;
  void send(ShardTopic topic, std::string_view key, std::optional<std::string_view> value) override;
  void set_backlog(bool backlog) override { backlog_ = backlog; }
  std::size_t uncommitted() const override;
  bool congested() const override;

 private:
  using Records = std::map<ShardTopic, PackedRecords>;

  // Of the room for waiting records. With the mutex held.
  bool is_half_full() const { return waiting_bytes_ > options_.memory_bytes / 8; }
  void run(const std::stop_token& stop);
  void fence(const std::stop_token& stop);
  void commit(const Records& taken, const std::stop_token& stop);
  void produce(ShardTopic topic, std::string_view key, std::optional<std::string_view> value,
               const std::stop_token& stop);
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
  std::size_t waiting_count_ = 0, waiting_bytes_ = 0, uncommitted_ = 0;

  std::atomic<bool> backlog_ = false;

  KafkaClient client_;
  std::map<ShardTopic, KafkaTopic> topics_;
  std::jthread thread_;
};

}  // namespace freshet
