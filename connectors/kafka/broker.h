#pragma once

#include <functional>
#include <map>
#include <memory>

#include "connectors/formats/record_decoder.h"

namespace freshet {

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const Partition&) const = default;
};

inline constexpr std::int64_t kNoEnd = INT64_MAX;

struct OffsetRange {
  std::int64_t from = 0;
  std::int64_t to = kNoEnd;  // The first that is left out.
};

using Offsets = std::map<Partition, std::int64_t>;
using OffsetRanges = std::map<Partition, OffsetRange>;
using RecordHeaders = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct TopicRecord {
  const Partition* partition = nullptr;  // The same address for as long as the reader lives.
  std::int64_t offset = 0;
  // No record: the partition has nothing before `offset` that is still to come, and so far nothing after it.
  bool is_end = false;
  InputRecord content;
};

// Such as "events[2]@17".
inline std::string origin_of(const TopicRecord& record) {
  return record.partition->topic + "[" + std::to_string(record.partition->number) + "]@" +
         std::to_string(record.offset);
}

// Reads committed records, each partition's in order. A range with an end gives one `is_end`, and nothing after it.
class TopicReader {
 public:
  virtual ~TopicReader() = default;
  // The next record, if one has arrived. It stays the next, and valid, until `pop`. Throws FatalError.
  virtual const TopicRecord* peek() = 0;
  virtual void pop() = 0;
  virtual RecordHeaders headers() const = 0;  // Of the next record.
  virtual std::uint64_t lag() const = 0;
};

// Keeps the partitions apart, so that the caller decides whose record is next.
class PartitionReaders {
 public:
  virtual ~PartitionReaders() = default;
  virtual void add(const OffsetRanges& ranges) = 0;
  // Of one that was added. It lives as long as this object.
  virtual TopicReader& reader_of(const Partition& partition) = 0;
};

// Every list names, in this header, the input topics that it was made from, separated by commas.
inline constexpr const char* kInputHeader = "freshet.input";

struct DeadLetter {
  InputRecord content;
  RecordHeaders headers;
};

// Kafka as the service sees it, so that a simulation can stand in. For one thread. Failures are thrown as FatalError.
class Broker {
 public:
  using Delivered = std::function<void(std::int32_t partition, std::int64_t offset)>;

  virtual ~Broker() = default;

  // These wait for an answer, and are for starting up.
  virtual std::string cluster_id() = 0;
  virtual OffsetRanges extents(const std::string& topic) = 0;
  // Of each partition's first record at or after the time, or else its end.
  virtual Offsets offsets_at(const std::string& topic, Time time) = 0;
  // Lets a moment pass, for a caller that cannot go on without a reader or an acknowledgement.
  virtual void pause() = 0;

  // Offsets that the broker no longer has are a failure for the first reader, and passed over by the second.
  virtual std::unique_ptr<PartitionReaders> follow_input(const OffsetRanges& ranges) = 0;
  virtual std::unique_ptr<TopicReader> look_up(const OffsetRanges& ranges) = 0;
  // As `look_up`, but also gives the records of open and aborted transactions, and so never waits for one to end.
  virtual std::unique_ptr<TopicReader> look_up_uncommitted(const OffsetRanges& ranges) = 0;
  // Of all input topics and the catalogue's, as last seen.
  virtual std::vector<Partition> input_partitions() = 0;
  // For lag monitors only. It does not wait.
  virtual void commit_offsets(const Offsets& offsets) = 0;

  // Both block while the buffer is full. No value is a tombstone.
  virtual void publish(std::string_view key, std::optional<std::string_view> value) = 0;
  virtual void dead_letter(const DeadLetter& letter) = 0;
  // Tells of the published records that were acknowledged since the last call, each partition's in order.
  virtual void poll(const Delivered& delivered) = 0;
  // Dead letters count too.
  virtual std::size_t unacknowledged() const = 0;
  // True while the buffer is so full that more output might block.
  virtual bool congested() const = 0;
  // False while Kafka answers no request, which a service with nothing to publish would not notice otherwise.
  virtual bool reachable() const = 0;
};

// As the reader's `peek`, but waits until a record has arrived. For starting up.
inline const TopicRecord& await_record(TopicReader& reader, Broker& broker) {
  for (;; broker.pause()) {
    if (const TopicRecord* record = reader.peek()) return *record;
  }
}

}  // namespace freshet
