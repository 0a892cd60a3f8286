#pragma once

#include <cstdint>
#include <string_view>

namespace freshet {

// Stored states and instances of different releases must agree on this hash, so it never changes. It is FNV-1a, mixed.
inline std::uint64_t stable_hash(std::string_view name) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : name) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
}

}  // namespace freshet
