#pragma once

#include "connectors/formats/event_builder.h"

namespace freshet {

// Reads the title, the tags and the availability, as far as they are given.
Verdict read_item_details(const RawEvent& raw, ItemDetails& details);

// For a field that holds a list, an object or a conflict where one value belongs.
Rejection misshapen_field(RejectCause cause, Field field, RawValue::Kind kind);
Rejection not_utf8(Field field, std::string_view text);

}  // namespace freshet
