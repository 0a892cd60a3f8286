#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace freshet {

// What Avro and Protobuf hold as bytes, in JSON.

// Debezium's record of a `scale` and a `value`, for a numeric column that has no scale of its own.
inline constexpr std::string_view kVariableScaleDecimal = "VariableScaleDecimal";

std::string hex_json(std::string_view bytes);
// `unscaled` is big-endian, in two's complement. What has over 38 digits comes as hex digits.
std::string decimal_json(std::string_view unscaled, std::int64_t scale);

}  // namespace freshet
