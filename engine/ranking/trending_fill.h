#pragma once

#include "engine/ranking/signals.h"

namespace freshet {

// Appends the best trending items that `accept` takes, until there are `count` picks: by established users if the list
// is `personal`, and then by everyone. A shorter list is the start of a longer one. Beyond the leaders it looks at
// every item, or at most `most_scanned`.
void fill_with_trending(const View& view, bool personal, std::size_t count, std::size_t most_scanned,
                        const std::function<bool(ItemId)>& accept, std::vector<Pick>& picks);

}  // namespace freshet
