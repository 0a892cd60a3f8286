#include "app/service/topic_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "connectors/common/log.h"
#include "connectors/formats/limits.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::uint64_t kFirstBatchRecords = 250;
// With less total lag than this, the rest arrives in one fetch or belongs to open transactions.
constexpr std::uint64_t kLagWorthMerging = 1000;
// A partition's lag below this may be nothing but transaction markers, which are never delivered.
constexpr std::uint64_t kLagWorthWaitingFor = 16;
// A partition whose leader is unreachable must not block the others for longer than this.
constexpr Time kPartitionTimeout = 5 * kSecond;

// Only the order of interactions matters for learning. Other records go first, because their times could hold back a
// whole partition: an erasure may carry today's time amid last year's events.
Time time_to_merge_by(const std::vector<Event>& events) {
  Time time = kNever;
  for (const Event& event : events) {
    if (event.action == Action::kInteract) time = std::max(time, std::min(event.time.value_or(kNever), event.arrived));
  }
  return time;
}

}  // namespace

TopicSource::TopicSource(Broker& broker, const Clock& clock, InputStart start, const Settings& settings)
    : broker_(broker),
      clock_(clock),
      decoder_(settings),
      rejects_(broker),
      recreation_detector_(broker, clock.steady()),
      progress_(std::move(start.progress)) {
  OffsetRanges ranges;
  for (const auto& [partition, at] : progress_.positions) ranges[partition].from = at.next;
  readers_ = broker.follow_input(ranges);
  for (auto& [partition, at] : progress_.positions)
    partitions_.push_back({readers_->reader_of(partition), at, start.ends[partition]});
}

void TopicSource::follow_added_partitions() {
  for (const Partition& partition : broker_.input_partitions()) {
    const auto [position, is_new] = progress_.positions.try_emplace(partition);
    if (!is_new) continue;
    log_info(fmt::format("reading the new partition {} of {}", partition.number, partition.topic));
    readers_->add({{partition, {}}});
    partitions_.push_back({readers_->reader_of(partition), position->second});
  }
}

void TopicSource::read(Batch& batch, std::size_t max_records) {
  batch.events.clear();
  batch.records = 0;
  timestamps_.clear();
  const Time now = clock_.wall();
  // Batches grow with the records read so far, so that the first lists appear soon and a short-lived process makes
  // progress.
  const std::uint64_t most = std::min<std::uint64_t>(max_records, kFirstBatchRecords + records_);
  waiting_for_registry_ = false;
  check_for_recreation();
  bool may_go_on = true;
  for (std::size_t place = 0; place < partitions_.size(); ++place) {
    if (partitions_[place].record == nullptr) may_go_on = advance(place, now) && may_go_on;
  }
  BatchLimit limit(most);
  while (may_go_on && !merge_queue_.empty() && limit.has_room(batch) && batch.events.size() < most) {
    const std::size_t place = std::get<2>(merge_queue_.top());
    merge_queue_.pop();
    hand_over(partitions_[place], now, batch);
    may_go_on = advance(place, now);
  }
  if (!waiting_for_registry_) waiting_for_.clear();
  records_ += batch.records;
  const bool goes_on = has_backlog_ && (!limit.has_room(batch) || batch.events.size() >= most);
  has_backlog_ = batch.records > 0 && lag() >= (goes_on ? 1 : max_records);
  // The unread records are taken to hold the same share of interactions as this batch.
  batch.interactions_to_come = has_backlog_ ? lag() * batch.interactions() / batch.records : 0;
  rejects_.review(batch.records, now);
  for (const Misreading& misreading : decoder_.new_misreadings(/*at_end=*/false)) log_warning(misreading.warning());
  caught_up_ = caught_up_ || std::ranges::all_of(partitions_, [](const InputPartition& partition) {
                 return partition.position.next >= partition.end_at_start;
               });
}

void TopicSource::check_for_recreation() {
  try {
    if (!failure_) recreation_detector_.step(progress_.positions, clock_.steady());
  } catch (const FatalError&) {
    failure_ = std::current_exception();
  }
}

bool TopicSource::advance(std::size_t place, Time now) {
  InputPartition& partition = partitions_[place];
  assert(partition.record == nullptr && "a partition has one turn at a time");
  while (const TopicRecord* record = peek(partition)) {
    partition.awaited_since.reset();
    partition.at_end = record->is_end;
    if (!record->is_end) {
      if (!decode(partition, *record, now)) return false;
      partition.record = record;
      merge_queue_.emplace(time_to_merge_by(partition.events), record->content.timestamp.value_or(kNever), place);
      return true;
    }
    // An end-of-partition notice moves the position past any transaction markers.
    moved_ = moved_ || record->offset > partition.position.next;
    partition.position.next = std::max(partition.position.next, record->offset);
    partition.end_at_start = std::min(partition.end_at_start, partition.position.next);
    partition.reader.pop();
  }
  return !failure_ && !worth_waiting_for(partition);
}

const TopicRecord* TopicSource::peek(InputPartition& partition) {
  try {
    return failure_ ? nullptr : partition.reader.peek();
  } catch (const FatalError&) {
    failure_ = std::current_exception();
    return nullptr;
  }
}

// Never wait for a partition that has reported its end: what lies beyond may be an open transaction, which can last for
// minutes.
bool TopicSource::worth_waiting_for(InputPartition& partition) {
  if (partition.at_end) return false;
  if (partition.position.next >= partition.end_at_start &&
      (partition.reader.lag() < kLagWorthWaitingFor || lag() < kLagWorthMerging))
    return false;
  if (!partition.awaited_since) partition.awaited_since = clock_.steady();
  return clock_.steady() - *partition.awaited_since < kPartitionTimeout;
}

bool TopicSource::decode(InputPartition& partition, const TopicRecord& record, Time now) {
  partition.decoded = decoder_.decode(record, now, partition.events);
  if (partition.decoded.outcome != Decoded::kTryLater) return true;
  waiting_for_registry_ = true;
  const std::string& outage = partition.decoded.rejection.message;
  if (waiting_for_.empty() && !outage.empty()) log_warning("the input waits: " + outage);
  waiting_for_ = outage.empty() ? "" : "the schema registry: " + outage;
  return false;
}

void TopicSource::hand_over(InputPartition& partition, Time now, Batch& batch) {
  const TopicRecord& record = *std::exchange(partition.record, nullptr);
  assert(record.offset >= partition.position.next && "no record takes effect twice");
  ++batch.records;
  if (partition.decoded.outcome == Decoded::kRejected) {
    rejects_.reject(record, partition.reader, partition.decoded.rejection, now);
  } else if (record.content.timestamp) {
    timestamps_.push_back(*record.content.timestamp);
  }
  for (Event& event : partition.events) {
    diverged_ = diverged_ || event.time > event.arrived + kMaxTimeAhead;
    batch.events.push_back(std::move(event));
  }
  partition.events.clear();
  partition.position.next = record.offset + 1;
  partition.position.last = {record.offset, fingerprint_of(record.content)};
  if (partition.position.anchor.offset < 0) partition.position.anchor = partition.position.last;
  moved_ = true;
  partition.reader.pop();
}

bool TopicSource::drained() const { return std::ranges::all_of(partitions_, &InputPartition::at_end); }

std::uint64_t TopicSource::lag() const {
  std::uint64_t lag = 0;
  for (const InputPartition& partition : partitions_) {
    // A reader knows its lag only once its first fetch has been answered.
    const auto known_at_start =
        static_cast<std::uint64_t>(std::max<std::int64_t>(0, partition.end_at_start - partition.position.next));
    lag += std::max(known_at_start, partition.reader.lag() + (partition.record != nullptr ? 1 : 0));
  }
  return lag;
}

void TopicSource::note_delay(DelayHistogram& histogram) const {
  const Time now = clock_.wall();
  for (const Time timestamp : timestamps_) histogram.add(std::max<Time>(0, now - timestamp));
}

}  // namespace freshet
