#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace freshet {

// A keyed hash of a name: a key of fixed size for the store, and one that names nobody where it outlives an erasure.
struct NameDigest {
  std::uint64_t low = 0, high = 0;

  // As their keys in the store sort.
  auto operator<=>(const NameDigest& other) const { return std::tie(high, low) <=> std::tie(other.high, other.low); }
  bool operator==(const NameDigest&) const = default;
  friend std::size_t hash_value(const NameDigest& digest) { return digest.low; }
};

// The key of that hash. It is the one random thing in a state, and no result depends on it.
struct DigestKey {
  std::array<unsigned char, 16> secret{};

  static DigestKey random();
  NameDigest digest(std::string_view name) const;
};

}  // namespace freshet
