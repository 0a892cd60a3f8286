#pragma once

#include <string>

namespace freshet {

// A condition under which starting the service could lose data, such as a gap in the input. The service refuses to
// start until the operator accepts it with a flag. The flag takes a code for this one occurrence, so that a flag left
// in a unit file does not accept the next.
struct DataLossCondition {
  std::string cause;
  // Identifies this occurrence, and is hashed into the code. It must not change until the operator has accepted it.
  std::string facts;
  std::string remedy;  // Must end with the flag's name, because the code is appended.

  // Logs a warning if `code` matches. Otherwise throws FatalError with the right code.
  void require_acceptance(const std::string& code) const;
};

}  // namespace freshet
