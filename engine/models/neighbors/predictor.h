#pragma once

#include "engine/answers/queries.h"
#include "engine/base/workers.h"
#include "engine/cells/cells.h"

namespace freshet {

struct RatingQuestion {
  UserId user = kNoId;  // Either id is kNoId if the state does not know it.
  ItemId item = kNoId;
};

// Fills in `rating`, and `votes` if asked, for each question, from all stored ratings. Questions about one item (or
// one user, with predict.by=user) share their similarities.
void predict_ratings(const Cells& cells, const PredictSettings& settings, Workers& workers,
                     std::span<const RatingQuestion> questions, bool with_votes, std::span<Prediction> answers);

}  // namespace freshet
