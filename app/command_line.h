#pragma once

namespace freshet {

// The whole `freshet` command, for the binary and for the Python package. Returns the exit status.
int run_command_line(int count, char** words);

}  // namespace freshet
