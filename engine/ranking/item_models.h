#pragma once

#include "engine/ranking/content_similarity.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The models that recommend for the items on a page or in a cart. Each appends all its allowed results to `picks`,
// unsorted. With several items, the scores are summed.
void pick_similar(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                  ContentSimilarity& content, std::vector<Pick>& picks);
void pick_together(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                   std::vector<Pick>& picks);

}  // namespace freshet
