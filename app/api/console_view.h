#pragma once

#include "app/api/questions.h"
#include "engine/reader.h"

namespace freshet {

// For the dashboard: all that one view shows, with the items in it and the scenarios to choose from. The question has a
// user, an item or neither. What is wrong with its scenario or filter is part of the view.
std::string console_view(const Reader& reader, const ListQuestion& question);

}  // namespace freshet
