#pragma once

#include <deque>
#include <queue>

#include "app/service/clock.h"
#include "app/service/input_start.h"
#include "app/service/recreation_detector.h"
#include "app/service/reject_log.h"
#include "app/service/topic_decoder.h"
#include "connectors/common/source.h"

namespace freshet {

// A live source that reads the input topics and the catalogue topic. Its progress is always just past the records that
// it has returned. Use it only on the engine's thread.
//
// Kafka delivers a backlog one partition at a time, which would teach the engine events in the wrong order. So the
// source merges the partitions by time, and waits for a partition that is known to lag.
class TopicSource final : public Source {
 public:
  TopicSource(Broker& broker, const Clock& clock, InputStart start, const Settings& settings);

  void read(Batch& batch, std::size_t max_records) override;
  void follow_added_partitions();
  // Records the last batch's delays. Call it once that batch's lists have been sent.
  void note_delay(DelayHistogram& histogram) const;

  const InputProgress& progress() const { return progress_; }
  // Whether the progress has moved since the last call.
  bool take_moved() { return std::exchange(moved_, false); }
  // Whether, since the last call, the source has accepted an event that a cluster would have rejected as too far in the
  // future.
  bool take_divergence() { return std::exchange(diverged_, false); }
  // Whether all that the input held at the start has been read.
  bool caught_up() const { return caught_up_; }
  // The service's one definition of a backlog: it begins when a read leaves a full round or more unread, and lasts
  // while reads are full and leave anything unread. Anything published then is soon out of date, so lists wait, and
  // sweeps and checkpoints come less often.
  bool has_backlog() const override { return has_backlog_; }
  // Whether every partition was at its end when it was last read.
  bool drained() const;
  std::uint64_t records() const { return records_; }
  std::uint64_t lag() const;
  const RejectCounts& rejects() const { return rejects_.counts(); }
  const std::string& waiting_for() const { return waiting_for_; }
  // Whether a schema is being fetched. Nothing signals its arrival, so the caller should poll again soon.
  bool expects_schema() const { return waiting_for_registry_ && waiting_for_.empty(); }
  // Set when reading cannot continue. The error is not thrown, so that what was read before it can still be stored.
  std::exception_ptr failure() const { return failure_; }

 private:
  struct InputPartition {
    TopicReader& reader;
    InputPosition& position;  // Refers into `progress_`.
    std::int64_t end_at_start = 0;
    bool at_end = false;
    std::optional<Time> awaited_since;
    // The reader's next record and its decoded events, while they wait in the merge queue.
    const TopicRecord* record = nullptr;
    Decoded decoded;
    std::vector<Event> events;
  };
  // The merge order, earliest first: the events' time, the record's timestamp, and the index in `partitions_`.
  using MergeKey = std::tuple<Time, Time, std::size_t>;

  void check_for_recreation();
  // Queues the partition's next record, if one has arrived. Returns false if the merge must wait for this partition.
  bool advance(std::size_t place, Time now);
  const TopicRecord* peek(InputPartition& partition);
  bool worth_waiting_for(InputPartition& partition);
  // Returns false if the record must wait for its schema.
  bool decode(InputPartition& partition, const TopicRecord& record, Time now);
  void hand_over(InputPartition& partition, Time now, Batch& batch);

  Broker& broker_;
  const Clock& clock_;
  TopicDecoder decoder_;
  RejectLog rejects_;
  RecreationDetector recreation_detector_;
  InputProgress progress_;
  std::unique_ptr<PartitionReaders> readers_;
  std::deque<InputPartition> partitions_;
  std::priority_queue<MergeKey, std::vector<MergeKey>, std::greater<>> merge_queue_;
  std::vector<Time> timestamps_;
  std::string waiting_for_;
  bool waiting_for_registry_ = false;  // Reset by each `read`.
  std::exception_ptr failure_;
  std::uint64_t records_ = 0;
  bool caught_up_ = false, has_backlog_ = false, moved_ = false, diverged_ = false;
};

}  // namespace freshet
