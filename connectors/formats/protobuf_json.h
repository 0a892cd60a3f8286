#pragma once

#include "connectors/formats/protobuf_schema.h"

namespace google::protobuf {
class Message;
}

namespace freshet {

// Replaces `json` with the message, as docs/formats.md describes. libprotobuf's own printer has no bound on its output,
// cannot show a decimal, and fails on a whole record for an `Any` whose type it does not know.
Verdict protobuf_to_json(const google::protobuf::Message& message, ZeroNumbers zeros, std::string& json);

}  // namespace freshet
