#pragma once

#include <string>
#include <vector>

#include "connectors/formats/survey.h"

namespace freshet {

// These functions guess only from unambiguous field names whose values fit.

// Returns the value for input.context: the fields that describe a user's location or device.
std::vector<std::string> guess_context(const Survey& survey);

// The values of input.engagement and input.length. Either may be empty.
struct EngagementGuess {
  std::string path, length;
};
EngagementGuess guess_engagement(const Survey& survey);

}  // namespace freshet
