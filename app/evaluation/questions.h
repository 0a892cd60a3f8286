#pragma once

#include "app/evaluation/histories.h"

namespace freshet::evaluation {

// Advances `histories` through the whole timeline, and adds to `evaluation` the questions for its protocol's target and
// those about ratings. The first `unasked` interactions yield no questions.
void find_questions(Evaluation& evaluation, Histories& histories, std::size_t unasked);

}  // namespace freshet::evaluation
