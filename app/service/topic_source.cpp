#include "app/service/topic_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/service/reading_rules.h"
#include "connectors/formats/limits.h"
#include "connectors/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::uint64_t kFirstBatchRecords = 250;

}  // namespace

TopicSource::TopicSource(Broker& broker, const Clock& clock, InputStart start, const Settings& settings)
    : broker_(broker),
      clock_(clock),
      in_cluster_(settings.cluster.shards > 0),
      decoder_(settings.input, settings.engine.types),
      rejects_(broker),
      bookmark_(std::move(start.bookmark)),
      unreached_ends_(std::move(start.ends)) {
  OffsetRanges ranges;
  for (const auto& [partition, at] : bookmark_.positions) {
    ranges[partition].from = at.next;
    unfinished_.insert(partition);
  }
  reader_ = broker.follow_input(ranges);
}

void TopicSource::follow_added_partitions() {
  for (const Partition& partition : broker_.input_partitions()) {
    if (!bookmark_.positions.try_emplace(partition).second) continue;
    log_info(fmt::format("reading the new partition {} of {}", partition.number, partition.topic));
    unfinished_.insert(partition);
    reader_->add({{partition, {}}});
  }
}

void TopicSource::read(Batch& batch, std::size_t max_records) {
  batch.events.clear();
  batch.records = 0;
  timestamps_.clear();
  const Time now = clock_.wall();
  // Batches grow with what has been read, so that a start publishes soon, and even a short life gets on.
  max_records = std::min<std::uint64_t>(max_records, kFirstBatchRecords + records_);
  while (batch.records < max_records && batch.events.size() < max_records) {
    const TopicRecord* record = peek();
    if (record == nullptr || (!record->is_end && !decode(*record, now, batch))) break;
    pass(*record);
    reader_->pop();
  }
  records_ += batch.records;
  rejects_.review(batch.records, now);
  std::erase_if(unreached_ends_, [this](const auto& end) {
    return !unfinished_.contains(end.first) || bookmark_.positions[end.first].next >= end.second;
  });
}

const TopicRecord* TopicSource::peek() {
  try {
    return failure_ ? nullptr : reader_->peek();
  } catch (const FatalError&) {
    failure_ = std::current_exception();
    return nullptr;
  }
}

bool TopicSource::decode(const TopicRecord& record, Time now, Batch& batch) {
  const std::size_t earlier_events = batch.events.size();
  const Decoded decoded = in_cluster_ ? decode_in_cluster(decoder_, record.content, now, batch.events)
                                      : decoder_.decode(record.content, now, batch.events);
  if (decoded.outcome == Decoded::kTryLater) {
    if (waiting_for_.empty()) log_warning("the input waits: " + decoded.rejection.message);
    waiting_for_ = "the schema registry: " + decoded.rejection.message;
    unfinished_.insert(*record.partition);
    return false;
  }
  waiting_for_.clear();
  ++batch.records;
  if (decoded.outcome == Decoded::kRejected) {
    rejects_.reject(record, *reader_, decoded.rejection, now);
  } else if (record.content.timestamp) {
    timestamps_.push_back(*record.content.timestamp);
    for (const Event& event : std::span(batch.events).subspan(earlier_events))
      departed_ = departed_ || event.time > cluster_clock(record.content, now) + kMaxTimeAhead;
  }
  return true;
}

// An end moves the position past transactions' markers, which are never delivered.
void TopicSource::pass(const TopicRecord& record) {
  if (record.is_end) {
    std::int64_t& next = bookmark_.positions[*record.partition].next;
    moved_ = moved_ || record.offset > next;
    next = std::max(next, record.offset);
    unfinished_.erase(*record.partition);
    current_partition_ = nullptr;
    return;
  }
  if (record.partition != current_partition_) {
    current_partition_ = record.partition;
    current_position_ = &bookmark_.positions[*record.partition];
    unfinished_.insert(*record.partition);
  }
  *current_position_ = {record.offset + 1, record.offset, fingerprint_of(record.content)};
  moved_ = true;
}

void TopicSource::note_delay(DelayHistogram& histogram) const {
  const Time now = clock_.wall();
  double sum = 0;
  for (const Time timestamp : timestamps_) {
    const double seconds = static_cast<double>(std::max<Time>(0, now - timestamp)) / kSecond;
    ++histogram.counts[std::ranges::lower_bound(DelayHistogram::kBoundsSeconds, seconds) -
                       DelayHistogram::kBoundsSeconds.begin()];
    sum += seconds;
  }
  histogram.sum_seconds += sum;
  if (!timestamps_.empty()) histogram.latest_seconds = sum / static_cast<double>(timestamps_.size());
}

}  // namespace freshet
