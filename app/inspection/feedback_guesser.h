#pragma once

#include <string>
#include <vector>

#include "connectors/formats/survey.h"

namespace freshet {

// These go only by names that leave no doubt, and by values that fit them.

// The parts of input.context: the fields that tell where a user is, or on what.
std::vector<std::string> guess_context(const Survey& survey);

// The values of input.engagement and input.length. Either may be empty.
struct EngagementGuess {
  std::string path, length;
};
EngagementGuess guess_engagement(const Survey& survey);

}  // namespace freshet
