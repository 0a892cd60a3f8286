#pragma once

#include "connectors/formats/attributes.h"
#include "connectors/formats/raw_event.h"
#include "engine/events/event.h"

namespace freshet {

// Reads the title, the tags, the availability, the embedding and the `attributes` object, as far as they are given.
// `catalogue` is null for an event, which is rejected for whatever does not fit. A catalogue's row stays, since its
// item would else leave the lists, and `catalogue` hears what was left out of it.
Verdict read_item_details(const RawEvent& raw, std::string_view tag_separator, CatalogueColumns* catalogue,
                          ItemDetails& details);

}  // namespace freshet
