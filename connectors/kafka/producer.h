#pragma once

#include <array>
#include <deque>

#include "connectors/kafka/client.h"

namespace freshet {

// An idempotent producer that partitions as the Java client does, and keeps trying for as long as the broker is away.
// A record that the broker refuses is thrown as a FatalError by a later call. For one thread.
class KafkaProducer {
 public:
  // `blocked` is called again and again while the buffer is full, and may throw. `event_fd` is signalled when there
  // is something to poll for.
  KafkaProducer(const KafkaAccess& access, std::size_t memory_bytes, std::function<void()> blocked, int event_fd = -1);

  // Looks the topic up ahead of the first record.
  void prepare(const std::string& topic);
  void send(const std::string& topic, std::optional<std::string_view> key, std::optional<std::string_view> value,
            const RecordHeaders& headers = {});
  // One that proves too large goes again with its headers alone, so that it cannot hold up the input.
  void send_dead_letter(const std::string& topic, const DeadLetter& letter);

  // `delivered` hears of the records from `send`.
  void poll(int wait_ms, const Broker::Delivered& delivered = {});
  std::size_t unacknowledged() const { return unacknowledged_; }
  bool congested() const { return unacknowledged_bytes_ > buffer_bytes_ / 2; }

 private:
  // A record's report tells its mark. The broker's limit is on a batch, so a letter may be refused for its company, and
  // is then sent again when no other such is under way.
  enum Mark : std::uint8_t { kList, kLetter, kLastResending = 9 };
  struct RefusedLetter {
    std::string topic;
    RecordHeaders headers;
    Mark mark;
  };

  rd_kafka_resp_err_t produce(const std::string& topic, const InputRecord& content, const RecordHeaders& headers,
                              Mark mark);
  void on_report(const rd_kafka_message_t& message);
  void serve(int wait_ms);
  void fail(const std::string& topic, rd_kafka_resp_err_t error);

  std::size_t buffer_bytes_;
  std::function<void()> blocked_;
  std::size_t unacknowledged_ = 0, unacknowledged_bytes_ = 0;
  std::vector<std::pair<std::int32_t, std::int64_t>> deliveries_;
  std::deque<RefusedLetter> refused_letters_;
  bool is_resending_ = false;
  std::array<char, kLastResending + 1> marks_{};  // Only for their addresses.
  std::string failure_;
  KafkaClient client_;
  KafkaQueue reports_;
  std::map<std::string, KafkaTopic> topics_;
};

}  // namespace freshet
