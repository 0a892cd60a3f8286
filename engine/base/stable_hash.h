#pragma once

#include <cstdint>
#include <string_view>

namespace freshet {

// FNV-1a with a final mixing step. Never change it: stored states and instances of other releases must agree on it.
inline std::uint64_t stable_hash(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
}

}  // namespace freshet
