#include "app/service/input_start.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "app/service/data_loss_condition.h"
#include "app/service/recreation_detector.h"

namespace freshet {
namespace {

using InputPositions = std::map<Partition, InputPosition>;

// Returns the topics that no longer hold the records that the state has read.
std::set<std::string> recreated_topics(Broker& broker, const InputPositions& positions, const OffsetRanges& extents) {
  std::set<std::string> recreated;
  RecordMarks last_records, anchors;
  for (const auto& [partition, at] : positions) {
    const auto extent = extents.find(partition);
    if (extent == extents.end() || at.next > extent->second.to) {
      recreated.insert(partition.topic);
      continue;
    }
    if (at.last.offset >= extent->second.from) last_records[partition] = at.last;
    if (at.anchor.offset >= extent->second.from && at.anchor != at.last) anchors[partition] = at.anchor;
  }
  for (const RecordMarks* marks : {&last_records, &anchors}) {
    MarkCheck check(broker, *marks);
    while (!check.poll()) broker.pause();
    recreated.insert(check.recreated_topics().begin(), check.recreated_topics().end());
  }
  return recreated;
}

void forget_other_input(InputProgress& saved, Broker& broker, const std::string& cluster, const OffsetRanges& extents,
                        const InputOverrides& overrides) {
  std::string facts = fmt::format("new input after {}\non {}", saved.text(), cluster);
  for (const auto& extent : extents) facts += extent.first.number == 0 ? " " + extent.first.topic : "";
  std::vector<std::string> causes;
  const auto forget = [&](const std::string& topic, const std::string& cause) {
    causes.push_back(cause);
    facts += "\nwithout " + topic;
    std::erase_if(saved.positions, [&](const auto& position) { return position.first.topic == topic; });
  };
  const std::set<std::string> topics = saved.topics();
  for (const std::string& topic : topics) {
    if (saved.cluster != cluster) {
      forget(topic,
             fmt::format("the state has read {} on another cluster ({}; this is {})", topic, saved.cluster, cluster));
    } else if (!extents.contains({topic, 0})) {
      forget(topic,
             fmt::format("the state has read the topic {}, which kafka.input does not name, nor kafka.items", topic));
    }
  }
  for (const std::string& topic : recreated_topics(broker, saved.positions, extents)) {
    forget(topic,
           fmt::format("the topic {} was recreated or cut short: it does not hold the records that the state has read",
                       topic));
  }
  if (causes.empty()) return;
  DataLossCondition{fmt::format("{}", fmt::join(causes, "; ")), facts,
                    "Check --brokers and kafka.input; or, to keep the state and read the new input from its start, add "
                    "--accept-new-input"}
      .require_acceptance(overrides.accept_new_input);
}

}  // namespace

InputStart find_input_start(Broker& broker, const std::vector<std::string>& topics, const CheckpointMetadata& metadata,
                            const InputOverrides& overrides) {
  OffsetRanges extents;
  for (const std::string& topic : topics) extents.merge(broker.extents(topic));
  InputStart start{.progress = {.cluster = broker.cluster_id()}};
  InputProgress saved = InputProgress::load(metadata).value_or(InputProgress());
  forget_other_input(saved, broker, start.progress.cluster, extents, overrides);

  std::vector<std::string> gaps;
  for (const auto& [partition, extent] : extents) {
    // A topic that is new to the state starts at its oldest record. A new partition of a known topic must start at 0.
    InputPosition at{.next = saved.positions.contains({partition.topic, 0}) ? 0 : extent.from};
    if (saved.positions.contains(partition)) at = saved.positions.at(partition);
    if (at.next < extent.from) {
      gaps.push_back(fmt::format("offsets {} to {} of partition {} of {}", at.next, extent.from - 1, partition.number,
                                 partition.topic));
      at = {.next = extent.from};
    }
    at.anchor = at.last;
    start.progress.positions[partition] = at;
    start.ends[partition] = extent.to;
  }

  // The code depends on the state's position and not on the gap's end, which retention keeps moving.
  if (!gaps.empty()) {
    DataLossCondition{fmt::format("{} aged out before they were read", fmt::join(gaps, ", and ")),
                      "gap after " + saved.text(),
                      "Add those events with `freshet replay` if you have them; then go on with --accept-gap"}
        .require_acceptance(overrides.accept_gap);
  }

  if (!overrides.rewind) return start;
  for (const std::string& topic : topics) {
    for (const auto& [partition, offset] : broker.offsets_at(topic, *overrides.rewind)) {
      std::int64_t& next = start.progress.positions[partition].next;
      next = std::min(next, offset);
    }
  }
  return start;
}

}  // namespace freshet
