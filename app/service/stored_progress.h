#pragma once

#include <set>

#include "connectors/kafka/broker.h"
#include "engine/engine.h"

namespace freshet {

inline std::string text_or_nothing(const CheckpointMetadata& metadata, const std::string& name) {
  return metadata.contains(name) ? metadata.at(name) : "";
}

// A record that was read, by which a recreated topic is told from the old one.
struct RecordMark {
  std::int64_t offset = -1;
  std::uint64_t fingerprint = 0;

  bool operator==(const RecordMark&) const = default;
};

struct InputPosition {
  std::int64_t next = 0;
  RecordMark last;
  // One that surely came from the same topic as all before it. The last may be a recreated topic's already.
  RecordMark anchor;
};

// How far the state has read. Stored in the checkpoint's metadata as `input` and `input.anchors`.
struct InputProgress {
  std::string cluster;
  std::map<Partition, InputPosition> positions;

  static std::optional<InputProgress> load(const CheckpointMetadata& metadata);
  void save(CheckpointMetadata& metadata) const;
  std::string text() const;
  std::set<std::string> topics() const;
  Offsets next_offsets() const;
};

// Which topic holds the state's lists. Any key with a record at or after these offsets may differ from what the state
// has published. Stored in the checkpoint's metadata as `output`; without it, no topic is known to hold anything.
struct OutputProgress {
  std::string cluster;
  Offsets offsets;

  static std::optional<OutputProgress> load(const CheckpointMetadata& metadata);
  void save(CheckpointMetadata& metadata) const;
};

// It is stored, so it never changes.
std::uint64_t fingerprint_of(const InputRecord& record);

}  // namespace freshet
