#pragma once

#include "app/settings/settings.h"
#include "connectors/formats/record_decoder.h"
#include "engine/engine.h"

namespace freshet {

// "Reading rules" are the settings that decide which cells result from a given input. The states of a cluster must have
// read their input under the same rules.

// Checks an event's time against its record's timestamp instead of the local clock. A cluster's instances read a record
// at different times, so their own clocks could disagree on whether an event lies in the future.
Decoded decode_in_cluster(RecordDecoder& decoder, const InputRecord& record, Time now, std::vector<Event>& events);

// Returns the input.* settings except input.registry.*, which may differ between instances and may hold secrets.
SettingValues input_rules(InputSettings input);

// Returns the items.* settings that differ from their defaults and their preset, or none if there is no catalogue
// topic.
SettingValues catalogue_rules(const Settings& settings);

// Call this at each start. It stores a digest of the reading rules, and records a divergence if they have changed.
void note_reading_rules(const Settings& settings, Engine& engine);
// Records that the state may now hold other cells than a state that read the same input under the current rules.
void note_divergence(Engine& engine);
// Returns the `seq` of the last divergence, or an empty string if there was none.
std::string last_divergence(const CheckpointMetadata& metadata);

}  // namespace freshet
