#pragma once

#include <string>
#include <vector>

namespace freshet {

using TextRows = std::vector<std::vector<std::string>>;

// Formats rows in aligned columns for a terminal. The first row is the header, and columns with nothing below it are
// left out. Control characters are blanked, so that users' text cannot control the terminal.
std::string format_table(TextRows rows);

}  // namespace freshet
