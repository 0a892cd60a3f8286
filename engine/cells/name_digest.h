#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>

namespace freshet {

// A keyed hash of a name. It gives the store keys of a fixed size, and lets a record outlive an erasure without holding
// the user's name.
struct NameDigest {
  std::uint64_t low = 0, high = 0;

  // Digests compare in the same order as their keys in the store.
  auto operator<=>(const NameDigest& other) const { return std::tie(high, low) <=> std::tie(other.high, other.low); }
  bool operator==(const NameDigest&) const = default;
  friend std::size_t hash_value(const NameDigest& digest) { return digest.low; }
};

// The secret key of that hash. It is the only random value in a state, and no result depends on it.
struct DigestKey {
  std::array<unsigned char, 16> secret{};

  static DigestKey random();
  NameDigest digest(std::string_view name) const;
};

}  // namespace freshet
