#pragma once

#include "engine/cells/books/books.h"
#include "engine/cells/expiry.h"

namespace freshet {

// Returns the event that states this fact, still without its user.
Event event_of_fact(const Fact& fact, std::string item, const CellStore& cells);

// Exports all that is held about the user, as events in order of time.
std::vector<Event> stored_events_of(const std::string& user, const CellStore& cells, const SourcedFactsTable& sourced,
                                    const Books& books, const Logins& logins, const Profiles& profiles);

}  // namespace freshet
