#pragma once

#include "engine/cells/books/books.h"
#include "engine/cells/expiry.h"

namespace freshet {

// Exports all that is held about the user, as events in order of time.
std::vector<Event> stored_events_of(const std::string& user, const CellStore& cells, const SourcedFactsTable& sourced,
                                    const Books& books, const Logins& logins, const Profiles& profiles);

}  // namespace freshet
