#pragma once

#include "connectors/formats/raw_event.h"

namespace freshet {

// The members of a JSON object, or the nameless ones of an array. Numbers keep their spelling, and null is absent.
// Nothing for any other text.
std::optional<std::vector<RawMember>> json_members(std::string_view json);

}  // namespace freshet
