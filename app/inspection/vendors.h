#pragma once

#include "connectors/formats/survey.h"

namespace freshet {

// The preset whose line "# Recognised by: a and b; c" names paths that the survey holds. Empty if there is none.
std::string recognize_preset(const Survey& survey);

}  // namespace freshet
