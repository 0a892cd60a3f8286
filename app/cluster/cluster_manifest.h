#pragma once

#include "app/service/stored_progress.h"
#include "app/settings/settings.h"

namespace freshet {

// What the instances of one cluster must have in common. The first of them writes it down.
struct ClusterManifest {
  std::string id;       // Tells this cluster's topics from earlier ones of the same names.
  std::string history;  // What the states held when they began to read the input together.
  Offsets input_start;  // Where the founder stood. The cluster owes the dead letters from there on.
  std::size_t output_partitions = 0;
  SettingValues settings;

  // What this instance would write. `start` is where it is about to read on.
  static ClusterManifest of(const Settings& all_settings, Engine& engine, const InputProgress& start,
                            std::size_t partitions_of_output);

  // Throws FatalError, with the cause, unless an instance with the manifest `own` may join.
  void admit(const ClusterManifest& own) const;
  // Lets the state prove its history again, so long as nothing outside a cluster adds to it.
  void save(CheckpointMetadata& metadata, std::uint64_t seq) const;
};

}  // namespace freshet
