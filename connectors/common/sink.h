#pragma once

#include <span>
#include <string>

#include "engine/answers/list.h"

namespace freshet {

struct OutputRecord {
  const List* list = nullptr;
  std::string json;  // One line, without its end. A tombstone's has "list":null.
};

// Where lists go. Failures are thrown as FatalError. For the engine's thread.
class Sink {
 public:
  virtual ~Sink() = default;
  // False if the sink reads only the lists, which saves encoding them.
  virtual bool needs_json() const { return true; }
  // Blocks while the sink's bounded buffer is full.
  virtual void write(std::span<const OutputRecord> records) = 0;
  // Returns once everything written so far is durable.
  virtual void flush() = 0;
};

}  // namespace freshet
