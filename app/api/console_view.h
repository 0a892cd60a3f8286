#pragma once

#include "app/api/questions.h"
#include "engine/reader.h"

namespace freshet {

// Returns, as JSON, everything that one view of the dashboard shows, including the details of its items and the
// scenarios to choose from. The question names a user, an item or neither. A bad scenario or filter is reported in the
// view's `problem` field instead of being thrown.
std::string console_view(const Reader& reader, const ListQuestion& question);

}  // namespace freshet
