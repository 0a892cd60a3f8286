#pragma once

#include <cstdint>

namespace freshet {

// Where a command takes its events from.
enum class Input : std::uint8_t {
  kNone,
  kFiles,       // Files, sorted by time.
  kTopicRange,  // A time range of the input topics, sorted by time.
  kTopics,      // The input topics, followed live as `run` does.
  kDemo,        // A sorted file, through the embedded broker.
};

}  // namespace freshet
