#pragma once

#include "app/evaluation/histories.h"

namespace freshet::evaluation {

// Walks the histories through the whole timeline, and gives the evaluation the questions of its protocol's target and
// those about ratings. The first `unasked` interactions raise none.
void find_questions(Evaluation& evaluation, Histories& histories, std::size_t unasked);

}  // namespace freshet::evaluation
