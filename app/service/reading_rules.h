#pragma once

#include "app/settings/settings.h"
#include "connectors/formats/record_decoder.h"
#include "engine/engine.h"

namespace freshet {

// What decides whether two states that read the same records come to the same cells, as those of a cluster must.

// Holds an event's time against its record's arrival. A cluster's instances read a record at different times, so their
// own clocks would give different verdicts.
Decoded decode_in_cluster(RecordDecoder& decoder, const InputRecord& record, Time now, std::vector<Event>& events);

// The input.* settings, less how the schema registry is reached, which may differ and may be secret.
SettingValues input_rules(InputSettings input);

// The items.* settings that differ from their defaults and their preset; none without a catalogue topic.
SettingValues catalogue_rules(const Settings& settings);

// For each start. Stores a digest of the settings that decide which events are kept; a change is a departure.
void note_reading_rules(const Settings& settings, Engine& engine);
// Whether the stored digest, if there is one, is that of these settings.
bool has_reading_rules(const CheckpointMetadata& metadata, const Settings& settings);
// The state may now hold other cells than one that reads the same input under the present rules.
void note_departure_from_rules(Engine& engine);
// The `seq` of the last departure; empty if there was none.
std::string last_departure_from_rules(const CheckpointMetadata& metadata);

}  // namespace freshet
