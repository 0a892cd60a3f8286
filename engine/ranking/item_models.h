#pragma once

#include "engine/ranking/content_similarity.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The models that answer for the items of a page or a cart. Each adds all that it has and that is allowed, in no order.
// For several items, the scores are summed.
void pick_similar(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                  ContentSimilarity& content, std::vector<Pick>& picks);
void pick_together(const View& view, std::span<const ItemId> items, const Eligibility& eligibility,
                   std::vector<Pick>& picks);

}  // namespace freshet
