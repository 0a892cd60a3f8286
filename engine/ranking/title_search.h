#pragma once

#include <string_view>

#include "engine/answers/queries.h"
#include "engine/cells/catalog.h"

namespace freshet {

// Dormant items are in no index, so a search has to read them. It stops after about this many.
inline constexpr std::size_t kMostDormantItemsSearched = 100'000;

// Finds the items in whose title every word of the text starts a word, so that "coffee bean" finds "Coffee Beans".
// Titles that have the words whole come first, and then the items with the most users. Dormant items come last.
// It may yield the Reader's lock.
FoundItems search_titles(const Catalog& catalog, std::string_view text, std::size_t most);

}  // namespace freshet
