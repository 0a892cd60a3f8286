#include "app/service/input_start.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "connectors/log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

using InputPositions = std::map<Partition, InputPosition>;

// Topics whose records are not the ones that were read. A last record that has been compacted away proves nothing.
std::set<std::string> recreated_topics(Broker& broker, const InputPositions& positions, const OffsetRanges& extents) {
  std::set<std::string> recreated;
  OffsetRanges last_records;
  for (const auto& [partition, at] : positions) {
    const auto extent = extents.find(partition);
    if (extent == extents.end() || at.next > extent->second.to) {
      recreated.insert(partition.topic);
    } else if (at.last >= extent->second.from) {
      last_records[partition] = {at.last, at.last + 1};
    }
  }
  if (last_records.empty()) return recreated;
  const std::unique_ptr<TopicReader> reader = broker.look_up(last_records);
  while (!last_records.empty()) {
    const TopicRecord* record = reader->peek();
    if (record == nullptr) {
      broker.pause();
      continue;
    }
    if (!record->is_end && fingerprint_of(record->content) != positions.at(*record->partition).fingerprint) {
      recreated.insert(record->partition->topic);
    }
    last_records.erase(*record->partition);
    reader->pop();
  }
  return recreated;
}

void forget_other_input(InputBookmark& saved, Broker& broker, const std::string& cluster, const OffsetRanges& extents,
                        const InputChoices& choices) {
  const auto forget = [&](const std::string& topic, const std::string& cause) {
    if (!choices.accept_new_input) {
      throw FatalError(cause +
                       ". Check --brokers and kafka.input; or, to keep the state and read the new input from its "
                       "start, add --accept-new-input");
    }
    log_warning(cause + "; going on with the new input");
    std::erase_if(saved.positions, [&](const auto& position) { return position.first.topic == topic; });
  };
  std::set<std::string> topics;
  for (const auto& position : saved.positions) topics.insert(position.first.topic);
  for (const std::string& topic : topics) {
    if (saved.cluster != cluster) {
      forget(topic,
             fmt::format("the state has read {} on another cluster ({}; this is {})", topic, saved.cluster, cluster));
    } else if (!extents.contains({topic, 0})) {
      forget(topic, fmt::format("the state has read the topic {}, which kafka.input does not name", topic));
    }
  }
  for (const std::string& topic : recreated_topics(broker, saved.positions, extents)) {
    forget(topic,
           fmt::format("the topic {} was recreated or cut short: it does not hold the records that the state has read",
                       topic));
  }
}

}  // namespace

InputStart find_input_start(Broker& broker, const std::vector<std::string>& topics, const Bookmarks& bookmarks,
                            const InputChoices& choices) {
  OffsetRanges extents;
  for (const std::string& topic : topics) extents.merge(broker.extents(topic));
  InputStart start{.bookmark = {.cluster = broker.cluster_id()}};
  InputBookmark saved = InputBookmark::load(bookmarks).value_or(InputBookmark());
  forget_other_input(saved, broker, start.bookmark.cluster, extents, choices);

  for (const auto& [partition, extent] : extents) {
    // A topic that is new to the state starts wherever it starts; a partition added to a known one, at 0.
    InputPosition at{.next = saved.positions.contains({partition.topic, 0}) ? 0 : extent.from};
    if (saved.positions.contains(partition)) at = saved.positions.at(partition);
    if (at.next < extent.from) {
      const std::string cause = fmt::format("offsets {} to {} of partition {} of {} aged out before they were read",
                                            at.next, extent.from - 1, partition.number, partition.topic);
      if (!choices.accept_gap) {
        throw FatalError(cause +
                         ". Add those events with `freshet replay` if you have them; then go on with --accept-gap");
      }
      log_warning(cause + "; going on without them");
      at = {.next = extent.from};
    }
    start.bookmark.positions[partition] = at;
    start.ends[partition] = extent.to;
  }

  if (!choices.rewind) return start;
  for (const std::string& topic : topics) {
    for (const auto& [partition, offset] : broker.offsets_at(topic, *choices.rewind)) {
      std::int64_t& next = start.bookmark.positions[partition].next;
      next = std::min(next, offset);
    }
  }
  return start;
}

}  // namespace freshet
