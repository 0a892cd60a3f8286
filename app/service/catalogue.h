#pragma once

#include "app/pipeline.h"

namespace freshet {

// Holds the checksum of the catalogue that was applied last.
inline constexpr const char* kCatalogueKey = "catalogue";

// Applies a catalogue's events as a round of no records, unless it is the one that was applied last.
void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline);

}  // namespace freshet
