#pragma once

#include "engine/reader.h"

namespace freshet {

// Returns all that the state holds about the user, as JSON Lines that `replay` reads under any input.* settings.
std::string export_user(const Reader& reader, const std::string& user);

}  // namespace freshet
