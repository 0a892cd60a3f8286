#pragma once

#include "connectors/kafka/client.h"

namespace freshet {

struct ReaderOptions {
  std::size_t memory_bytes = 0;
  bool skip_missing_offsets = false;
  bool uncommitted = false;  // Whether it also gives the records of open and aborted transactions.
  int event_fd = -1;         // Signalled when records arrive after a `peek` that found none.
  // If not 0, each partition's records are kept apart, for `reader_of`, and so many share the memory.
  std::size_t separate_partitions = 0;
};

// A consumer that is told its partitions, and joins no group. Read it either as a whole or by partition, from one
// thread.
class KafkaReader final : public TopicReader, public PartitionReaders {
 public:
  KafkaReader(const KafkaAccess& access, const ReaderOptions& options);

  void add(const OffsetRanges& ranges) override;
  const TopicRecord* peek() override;
  void pop() override { head_.message.reset(); }
  RecordHeaders headers() const override { return headers_of(*head_.message); }
  std::uint64_t lag() const override;

  TopicReader& reader_of(const Partition& partition) override { return partitions_.at(partition); }
  // As its reader's `peek`, but waits a moment.
  const TopicRecord* await(const Partition& partition);

 private:
  struct Head {
    KafkaMessage message;
    TopicRecord record;
  };
  struct Progress final : TopicReader {
    const TopicRecord* peek() override { return owner->peek_in(*this, 0); }
    void pop() override { head.message.reset(); }
    RecordHeaders headers() const override { return headers_of(*head.message); }
    std::uint64_t lag() const override;

    KafkaReader* owner = nullptr;
    const Partition* partition = nullptr;
    std::int64_t next = 0;
    std::int64_t to = kNoEnd;
    bool at_end = false;
    KafkaQueue queue;
    Head head;
  };

  const TopicRecord* peek_in(Progress& progress, int wait_ms);
  // Until it gives a record or is empty. With separate partitions, only errors arrive there.
  void poll_shared_queue();
  // Leaves the head empty if the message is of no use to the caller.
  void take(KafkaMessage message, Head& head);
  Progress& progress_of(const rd_kafka_message_t& message);
  void wake_fetchers();

  KafkaClient client_;
  ReaderOptions options_;
  KafkaQueue queue_;
  std::map<Partition, Progress> partitions_;
  Progress* last_progress_ = nullptr;
  Head head_;
  std::size_t taken_since_wake_ = 0;
};

}  // namespace freshet
