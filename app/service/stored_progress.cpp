#include "app/service/stored_progress.h"

#include <fmt/format.h>

#include <sstream>

namespace freshet {
namespace {

constexpr const char* kInputProgressKey = "input";
constexpr const char* kInputAnchorsKey = "input.anchors";

}  // namespace

// Input and output progress are both stored as text: the Kafka cluster's id, and then a line for each partition.

std::optional<InputProgress> InputProgress::load(const CheckpointMetadata& metadata) {
  if (!metadata.contains(kInputProgressKey)) return std::nullopt;
  std::istringstream text(metadata.at(kInputProgressKey));
  InputProgress progress;
  std::getline(text, progress.cluster);
  Partition partition;
  for (InputPosition at;
       text >> partition.topic >> partition.number >> at.next >> at.last.offset >> at.last.fingerprint;) {
    progress.positions[partition] = at;
  }
  std::istringstream anchors(text_or_nothing(metadata, kInputAnchorsKey));
  for (RecordMark mark; anchors >> partition.topic >> partition.number >> mark.offset >> mark.fingerprint;) {
    if (progress.positions.contains(partition)) progress.positions[partition].anchor = mark;
  }
  return progress;
}

void InputProgress::save(CheckpointMetadata& metadata) const {
  metadata[kInputProgressKey] = text();
  std::string& anchors = metadata[kInputAnchorsKey] = "";
  for (const auto& [partition, at] : positions)
    anchors += fmt::format("{} {} {} {}\n", partition.topic, partition.number, at.anchor.offset, at.anchor.fingerprint);
}

std::string InputProgress::text() const {
  std::string lines = cluster;
  for (const auto& [partition, at] : positions) {
    lines += fmt::format("\n{} {} {} {} {}", partition.topic, partition.number, at.next, at.last.offset,
                         at.last.fingerprint);
  }
  return lines;
}

std::set<std::string> InputProgress::topics() const {
  std::set<std::string> names;
  for (const auto& position : positions) names.insert(position.first.topic);
  return names;
}

Offsets InputProgress::next_offsets() const {
  Offsets offsets;
  for (const auto& [partition, at] : positions) offsets[partition] = at.next;
  return offsets;
}

std::optional<OutputProgress> OutputProgress::load(const CheckpointMetadata& metadata) {
  if (!metadata.contains(kOutputTopicKey)) return std::nullopt;
  std::istringstream text(metadata.at(kOutputTopicKey));
  OutputProgress progress;
  std::getline(text, progress.cluster);
  Partition partition;
  for (std::int64_t offset = 0; text >> partition.topic >> partition.number >> offset;)
    progress.offsets[partition] = offset;
  return progress;
}

void OutputProgress::save(CheckpointMetadata& metadata) const {
  std::string& text = metadata[kOutputTopicKey] = cluster;
  for (const auto& [partition, offset] : offsets)
    text += fmt::format("\n{} {} {}", partition.topic, partition.number, offset);
}

// Uses only the timestamp and the sizes. A hash of the content would be a trace of a user who may later be erased.
std::uint64_t fingerprint_of(const InputRecord& record) {
  const auto milliseconds = static_cast<std::uint64_t>(record.timestamp.value_or(0) / kMillisecond);
  return milliseconds ^ (record.value.value_or("").size() << 44) ^ (record.key.value_or("").size() << 58);
}

}  // namespace freshet
