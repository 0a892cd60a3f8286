#pragma once

#include "connectors/sink.h"
#include "engine/engine.h"

namespace freshet {

// Applies a catalogue's events as a round of no records, unless it is the one that was applied last: a restart must not
// undo what the stream has said about an item since.
void apply_catalogue(std::vector<Event> items, Engine& engine, Sink& sink);

}  // namespace freshet
