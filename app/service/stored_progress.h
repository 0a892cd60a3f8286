#pragma once

#include <set>

#include "connectors/kafka/broker.h"
#include "engine/engine.h"

namespace freshet {

inline std::string text_or_nothing(const CheckpointMetadata& metadata, const std::string& name) {
  return metadata.contains(name) ? metadata.at(name) : "";
}

// Identifies a record that was read, so that a recreated topic can be told from the old one.
struct RecordMark {
  std::int64_t offset = -1;
  std::uint64_t fingerprint = 0;

  bool operator==(const RecordMark&) const = default;
};

struct InputPosition {
  std::int64_t next = 0;
  RecordMark last;
  // A record that is known to come from the same topic as all earlier ones. `last` may already come from a recreated
  // topic.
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

// Says which topic holds the state's lists, and how far that topic is known to match the state. A key with a record at
// or after these offsets may differ from what the state has published. Stored in the checkpoint's metadata as `output`.
// If it is missing, no topic is known to hold any list.
struct OutputProgress {
  std::string cluster;
  Offsets offsets;

  static std::optional<OutputProgress> load(const CheckpointMetadata& metadata);
  void save(CheckpointMetadata& metadata) const;
};

// Fingerprints are stored in checkpoints, so this function must never change.
std::uint64_t fingerprint_of(const InputRecord& record);

}  // namespace freshet
