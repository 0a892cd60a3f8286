#pragma once

namespace freshet {

// Throws std::logic_error.
[[noreturn]] void fail_check(const char* condition, const char* file, int line);

}  // namespace freshet

// An assertion that stays on in release builds, so that a bug stops the program before it reaches a checkpoint or a
// list. Use `assert` only in innermost loops, and for conditions that cost more than the code around them.
#define FRESHET_CHECK(condition) ((condition) ? void() : ::freshet::fail_check(#condition, __FILE_NAME__, __LINE__))
