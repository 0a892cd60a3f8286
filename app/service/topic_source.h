#pragma once

#include <deque>
#include <queue>

#include "app/service/clock.h"
#include "app/service/input_start.h"
#include "app/service/reject_log.h"
#include "app/service/topic_decoder.h"
#include "app/service/topic_witness.h"
#include "connectors/common/source.h"

namespace freshet {

// The input topics and the catalogue's as a live source. Its progress stands just after the records that it has handed
// over.
//
// Kafka delivers a backlog a partition at a time, which would teach the engine a history that never was. So the next
// record is the earliest of the partitions' next ones, and a partition that is known to lag is waited for. For the
// engine's thread.
class TopicSource final : public Source {
 public:
  TopicSource(Broker& broker, const Clock& clock, InputStart start, const Settings& settings);

  void read(Batch& batch, std::size_t max_records) override;
  void follow_added_partitions();
  // Call it when the last batch's lists are out.
  void note_delay(DelayHistogram& histogram) const;

  const InputProgress& progress() const { return progress_; }
  // Whether the progress has moved since the last call.
  bool take_moved() { return std::exchange(moved_, false); }
  // Whether it has accepted an event since the last call that a cluster would have rejected.
  bool take_departure() { return std::exchange(departed_, false); }
  // All that the input held at the start has been read.
  bool caught_up() const { return caught_up_; }
  // The one meaning of "a backlog": the last read gave records, and left a full round or more unread. Whatever is
  // published then is soon out of date again, so sweeps, transactions and shared models come less often.
  bool has_backlog() const { return has_backlog_; }
  // Every partition was at its end when last heard from.
  bool drained() const;
  std::uint64_t records() const { return records_; }
  std::uint64_t lag() const;
  const RejectCounts& rejects() const { return rejects_.counts(); }
  const std::string& waiting_for() const { return waiting_for_; }
  // A schema is on its way, and nothing will signal its arrival.
  bool expects_schema() const { return waiting_for_registry_ && waiting_for_.empty(); }
  // Set when reading cannot go on. It is not thrown, so that what was read before it can still be stored.
  std::exception_ptr failure() const { return failure_; }

 private:
  struct InputPartition {
    TopicReader& reader;
    InputPosition& position;  // In the progress.
    std::int64_t end_at_start = 0;
    bool at_end = false;
    std::optional<Time> awaited_since;
    // The reader's next record and what it decodes to, while that waits for its turn.
    const TopicRecord* record = nullptr;
    Decoded decoded;
    std::vector<Event> events;
  };
  // Earliest first: the events' time, the record's timestamp, and the place in `partitions_`.
  using Turn = std::tuple<Time, Time, std::size_t>;

  void consult_witness();
  // Queues the partition's next record, if one has arrived. False if no other may be handed over meanwhile.
  bool advance(std::size_t place, Time now);
  const TopicRecord* peek(InputPartition& partition);
  bool worth_waiting_for(InputPartition& partition);
  // False if the record must wait.
  bool decode(InputPartition& partition, const TopicRecord& record, Time now);
  void hand_over(InputPartition& partition, Time now, Batch& batch);

  Broker& broker_;
  const Clock& clock_;
  TopicDecoder decoder_;
  RejectLog rejects_;
  TopicWitness witness_;
  InputProgress progress_;
  std::unique_ptr<PartitionReaders> readers_;
  std::deque<InputPartition> partitions_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  std::vector<Time> timestamps_;
  std::string waiting_for_;
  bool waiting_for_registry_ = false;  // In this read.
  std::exception_ptr failure_;
  std::uint64_t records_ = 0;
  bool caught_up_ = false, has_backlog_ = false, moved_ = false, departed_ = false;
};

}  // namespace freshet
