#pragma once

#include <string>

namespace freshet {

// Something that stops the service until the operator accepts it with a flag. The flag takes a code that names this
// one mishap, so that a flag left in a unit file does not accept the next.
struct Mishap {
  std::string cause;
  std::string facts;   // What tells it from any other. They must not change while it waits to be accepted.
  std::string remedy;  // Ends in the flag.

  // Logs a warning if `code` is this mishap's, and otherwise throws FatalError with the code.
  void require_acceptance(const std::string& code) const;
};

}  // namespace freshet
