#pragma once

#include "app/pipeline/pipeline.h"

namespace freshet {

// Holds the checksum of the catalogue that was applied last.
inline constexpr const char* kCatalogueKey = "catalogue";

// Applies a catalogue's events as a round of no records, unless it is the one that was applied last. Warns of
// values that the stream has overruled.
void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline);

// Says how many of the items that have events are in the catalogue, since ids that are spelled otherwise match none.
void log_catalogue_match(const std::vector<Event>& items, const Engine& engine);

}  // namespace freshet
