#pragma once

#include "connectors/kafka/kafka_settings.h"

namespace freshet {

struct BearerToken {
  std::string value;
  Time expires = 0;
};

// The text is a token, or an OAuth server's answer that holds one. Throws FatalError, which never quotes the text.
BearerToken parse_bearer_token(std::string_view text, Time now);

// Reads the file, or runs the command unless its last token is still young: a process has many clients. Any thread may
// call. Throws FatalError.
BearerToken obtain_bearer_token(const TokenSource& source);

}  // namespace freshet
