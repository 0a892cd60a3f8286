#pragma once

#include <functional>

#include <cstdint>
#include <string>

namespace freshet {

// Copies the last checkpoint of a state, in use or not, to a folder that is new or empty. Every record's checksum is
// verified on the way, and what had been erased is left behind. A copy that is cut short is no state.
// Returns the bytes copied. Throws FatalError.
std::uint64_t copy_state(const std::string& from, const std::string& to, std::size_t memory_bytes,
                         const std::function<void(std::uint64_t bytes)>& progress);

}  // namespace freshet
