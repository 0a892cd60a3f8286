#pragma once

#include "connectors/formats/raw_event.h"
#include "engine/events/event.h"

namespace freshet {

// Reads the title, the tags, the availability and the `attributes` object, as far as they are given.
Verdict read_item_details(const RawEvent& raw, std::string_view tag_separator, Content content, ItemDetails& details);

}  // namespace freshet
