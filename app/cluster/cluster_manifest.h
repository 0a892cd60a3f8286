#pragma once

#include "app/service/stored_progress.h"
#include "app/settings/settings.h"

namespace freshet {

// What all instances of a cluster must have in common. The first instance writes it to the shards topic.
struct ClusterManifest {
  std::string id;       // Distinguishes this cluster's topics from earlier topics with the same names.
  std::string history;  // Describes what the states held when they began to read the input together.
  Offsets input_start;  // Where the first instance began to read. The cluster writes dead letters from there on.
  std::size_t output_partitions = 0;
  SettingValues settings;

  // Returns the manifest that this instance would write. `start` is where it will resume reading.
  static ClusterManifest of(const Settings& all_settings, Engine& engine, const InputProgress& start,
                            std::size_t partitions_of_output);

  // Throws FatalError, with the cause, unless an instance with the manifest `own` may join.
  void admit(const ClusterManifest& own) const;
  // Stores the history in the checkpoint, so that the state can rejoin unless it is changed outside a cluster.
  void save(CheckpointMetadata& metadata, std::uint64_t seq) const;
};

}  // namespace freshet
