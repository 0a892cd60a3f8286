#pragma once

#include "connectors/formats/survey.h"

namespace freshet {

// Returns the first preset that matches the survey, or an empty string. A preset with the line "# Recognised by: a and
// b; c" matches if the survey has both the paths a and b, or the path c.
std::string recognize_preset(const Survey& survey);

}  // namespace freshet
