#pragma once

#include <memory>
#include <vector>

#include "connectors/formats/rejection.h"

namespace freshet {

// Protobuf does not tell a plain number that is 0 from one that was not set. In an event that is mostly a rating or a
// time that does not apply, and in a catalogue a stock that has run out.
enum class ZeroNumbers : std::uint8_t { kAbsent, kPresent };

struct ProtobufFile {
  std::string name;  // As others import it.
  std::string text;  // The language, or a serialised FileDescriptorProto in Base64.
};

// The schema with which Protobuf records were written. For one thread at a time.
class ProtobufSchema {
 public:
  // The last file is the schema, and each comes after those that it imports. Check `problem` afterwards.
  explicit ProtobufSchema(const std::vector<ProtobufFile>& files);

  // Why the schema cannot be used; empty if it can.
  const std::string& problem() const { return problem_; }

  // Replaces `json` with the record. The bytes begin with the indexes that name one of the schema's messages.
  Verdict to_json(std::string_view bytes, ZeroNumbers zeros, std::string& json) const;

 private:
  struct Types;

  std::shared_ptr<Types> types_;
  std::string problem_;
};

}  // namespace freshet
