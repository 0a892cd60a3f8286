#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

// The noun as it stands after that count: with an s, unless the count is 1.
inline std::string plural(std::uint64_t count, std::string_view noun) {
  return std::string(noun).append(count == 1 ? "" : "s");
}

}  // namespace freshet
