#pragma once

#include "connectors/kafka/client.h"

namespace freshet {

struct ReaderOptions {
  std::size_t memory_bytes = 0;
  bool skip_missing_offsets = false;
  int event_fd = -1;  // Signalled when records arrive after a `peek` that found none.
  // Keeps each partition's records apart, for `peek_in`. The memory is then that of each.
  bool queue_per_partition = false;
};

// A consumer that is told its partitions, and joins no group.
class KafkaReader final : public TopicReader {
 public:
  KafkaReader(const KafkaAccess& access, const ReaderOptions& options);

  void add(const OffsetRanges& ranges) override;
  const TopicRecord* peek() override;
  void pop() override { current_->message.reset(); }
  RecordHeaders headers() const override { return headers_of(*current_->message); }
  std::uint64_t lag() const override;

  // Waits a moment for the partition's next record. A `pop` right after it drops that record.
  const TopicRecord* peek_in(const Partition& partition);

 private:
  struct Head {
    KafkaMessage message;
    TopicRecord record;
  };
  struct Progress {
    std::int64_t next = 0;
    std::int64_t to = kNoEnd;
    bool at_end = false;
    KafkaQueue queue;
    Head head;
  };
  using Entry = std::pair<const Partition, Progress>;

  // Leaves the head empty if the message is of no use to the caller.
  void take(KafkaMessage message, Head& head);
  Entry& entry_of(const rd_kafka_message_t& message);
  std::uint64_t lag_of(const Entry& entry) const;
  void wake_fetchers();

  KafkaClient client_;
  ReaderOptions options_;
  KafkaQueue queue_;
  std::map<Partition, Progress> partitions_;
  Entry* last_entry_ = nullptr;
  Head head_;
  Head* current_ = &head_;
  std::size_t taken_since_wake_ = 0;
};

}  // namespace freshet
