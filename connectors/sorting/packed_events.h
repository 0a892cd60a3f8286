#pragma once

#include <span>
#include <string>

#include "engine/events/event.h"

namespace freshet {

// Events as bytes, for sorting. No layout is promised: the bytes never outlive the process.

void pack_events(std::span<const Event> events, std::string& bytes);
// Appends the events.
void unpack_events(std::string_view bytes, std::vector<Event>& events);

}  // namespace freshet
