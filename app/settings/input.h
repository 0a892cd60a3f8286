#pragma once

#include <cstdint>

namespace freshet {

// Where a command takes its events from.
enum class Input : std::uint8_t {
  kNone,
  kFiles,       // Sorted.
  kTopicRange,  // Sorted.
  kTopics,      // Followed, as `run` does.
  kDemo,        // A sorted file, through the embedded broker.
};

}  // namespace freshet
