#include "connectors/formats/binary_json.h"

#include <fmt/format.h>

namespace freshet {

std::string hex_json(std::string_view bytes) {
  std::string json = "\"";
  for (const char byte : bytes) fmt::format_to(std::back_inserter(json), "{:02x}", static_cast<unsigned char>(byte));
  return json + '"';
}

std::string decimal_json(std::string_view unscaled, std::int64_t scale) {
  constexpr std::int64_t kMostDigits = 38;
  if (unscaled.empty() || unscaled.size() > 16 || scale > kMostDigits || scale < -kMostDigits)
    return hex_json(unscaled);
  const bool negative = (unscaled[0] & 0x80) != 0;
  __uint128_t bits = negative ? ~__uint128_t{0} : 0;
  for (const char byte : unscaled) bits = bits << 8 | static_cast<unsigned char>(byte);
  std::string digits = fmt::format("{:0{}}", negative ? 0 - bits : bits, std::max<std::int64_t>(scale, 0) + 1);
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  if (scale < 0 && bits != 0) digits.append(-scale, '0');
  return negative ? "-" + digits : digits;
}

}  // namespace freshet
