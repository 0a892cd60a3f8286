#pragma once

#include <stdexcept>

namespace freshet {

// Errors are grouped by remedy, and each message says what to do next.

// Fix the command line or the settings. Exit status 2.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Fix the request. Nothing else is affected.
class RequestError : public UsageError {
  using UsageError::UsageError;
};

// The work cannot go on; nothing that was stored is lost. Exit status 1.
class FatalError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace freshet
