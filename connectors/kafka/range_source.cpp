#include "connectors/kafka/range_source.h"

#include <fmt/format.h>

#include <queue>

#include "connectors/common/log.h"
#include "connectors/formats/catalogue_decoder.h"
#include "connectors/formats/reject_report.h"
#include "connectors/kafka/cluster.h"
#include "connectors/kafka/reader.h"
#include "engine/base/errors.h"

namespace freshet {

struct RangeSource::Parts {
  // The timestamp of a partition's next record, and the partition's place in `partitions`.
  using Turn = std::pair<Time, std::size_t>;

  Parts(const TimeRange& times, const InputSettings& input, const EventTypes& types, Time clock)
      : range(times), decoder(input, types), now(clock) {}

  // Queues the partition's next record within the range, if it has one. Producers' clocks differ, so a record in the
  // range can follow one beyond it.
  void advance(std::size_t place) {
    while (true) {
      const TopicRecord* record = reader->await(partitions[place]);
      if (record == nullptr) {
        if (++silences > 600) throw FatalError("Kafka has sent nothing for a minute. Try again when it is back");
        continue;
      }
      silences = 0;
      if (record->is_end) return;
      const Time time = record->content.timestamp.value_or(0);
      const bool is_early = time < range.from.value_or(kNever) && partitions[place].topic != catalogue_topic;
      if (!is_early && (!range.to || time < *range.to)) return turns.emplace(time, place);
      reader->reader_of(partitions[place]).pop();
    }
  }

  template <class Visit>
  bool next(Visit visit) {
    if (turns.empty()) return false;
    const std::size_t place = turns.top().second;
    turns.pop();
    TopicReader& partition = reader->reader_of(partitions[place]);
    visited = &partition;
    visit(*partition.peek());
    partition.pop();
    advance(place);
    return true;
  }

  void decode(const TopicRecord& record, Batch& batch) {
    const auto attempt = [&] {
      return record.partition->topic == catalogue_topic ? catalogue->decode(record.content, now, batch.events)
                                                        : decoder.decode(record.content, now, batch.events);
    };
    Decoded decoded = attempt();
    for (; decoded.outcome == Decoded::kTryLater; decoded = attempt()) {
      registry_patience({decoded.rejection.message});
    }
    ++batch.records;
    if (decoded.outcome == Decoded::kRejected) rejects.add(origin_of(record), decoded.rejection);
  }

  TimeRange range;
  RecordDecoder decoder;
  std::string catalogue_topic;
  std::optional<CatalogueDecoder> catalogue;
  Time now;
  Patience registry_patience = give_up_after(kMinute);
  std::optional<KafkaReader> reader;
  std::vector<Partition> partitions;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  const TopicReader* visited = nullptr;
  int silences = 0;
  std::uint64_t total = 0;
  RejectReport rejects{"record"};
};

RangeSource::RangeSource(const KafkaAccess& access, const TimeRange& range, const InputSettings& input,
                         const EventTypes& types, Time now, const std::optional<InputSettings>& items)
    : parts_(std::make_unique<Parts>(range, input, types, now)) {
  Cluster cluster(access, access.settings.group, give_up_after(10 * kSecond));
  if (items) {
    parts_->catalogue_topic = access.settings.items;
    parts_->catalogue.emplace(*items);
  }
  OffsetRanges ranges;
  for (const std::string& topic : items ? access.settings.followed() : access.settings.inputs) {
    const bool is_catalogue = topic == parts_->catalogue_topic;
    if (cluster.partitions(topic) == 0) {
      throw FatalError(fmt::format("there is no topic {}. Name yours with --set kafka.{}=TOPIC", topic,
                                   is_catalogue ? "items" : "input"));
    }
    OffsetRanges extents = cluster.extents(topic);
    if (range.from && !is_catalogue) {
      for (const auto& [partition, offset] : cluster.offsets_at(topic, *range.from)) extents[partition].from = offset;
    }
    std::erase_if(extents, [](const auto& extent) {
      return extent.second.from >= extent.second.to || extent.second.to == kNoEnd;
    });
    ranges.merge(extents);
  }
  if (ranges.empty()) return;
  parts_->reader.emplace(access,
                         ReaderOptions{.memory_bytes = access.memory_bytes, .separate_partitions = ranges.size()});
  parts_->reader->add(ranges);
  for (const auto& [partition, offsets] : ranges) {
    parts_->total += offsets.to - offsets.from;
    parts_->partitions.push_back(partition);
    parts_->advance(parts_->partitions.size() - 1);
  }
}

RangeSource::~RangeSource() = default;

void RangeSource::read(Batch& batch, std::size_t max_records) {
  batch.events.clear();
  batch.records = 0;
  BatchLimit limit(max_records);
  while (limit.has_room(batch) && parts_->next([&](const TopicRecord& record) { parts_->decode(record, batch); })) {
  }
  if (!parts_->turns.empty()) return;
  for (const Misreading& misreading : parts_->decoder.new_misreadings(/*at_end=*/true))
    log_warning(misreading.warning());
}

bool RangeSource::read_raw(const std::function<void(const InputRecord&, const std::string&)>& visit) {
  return parts_->next([&](const TopicRecord& record) { visit(record.content, origin_of(record)); });
}

RecordHeaders RangeSource::headers() const { return parts_->visited->headers(); }

std::uint64_t RangeSource::rejected() const { return parts_->rejects.total(); }
std::uint64_t RangeSource::total() const { return parts_->total; }
std::string RangeSource::summary() const { return parts_->rejects.summary(); }

}  // namespace freshet
