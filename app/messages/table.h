#pragma once

#include <string>
#include <vector>

namespace freshet {

using TextRows = std::vector<std::vector<std::string>>;

// Rows in aligned columns for a terminal, the first being the header. Columns that are empty below it are left out,
// and control characters are blanked, so that users' text cannot steer the terminal.
std::string format_table(TextRows rows);

}  // namespace freshet
