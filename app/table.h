#pragma once

#include <string>
#include <vector>

namespace freshet {

// Rows in aligned columns for a terminal, the first being the header. Columns that are empty below it are left out,
// and control characters are blanked, so that users' text cannot steer the terminal.
std::string format_table(std::vector<std::vector<std::string>> rows);

}  // namespace freshet
