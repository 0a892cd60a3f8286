#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// Quantises floats to one byte each, as a whole number of steps from -128 to 127.
namespace freshet {

// Values outside the range are clamped to it.
inline void round_to_steps(const float* values, std::size_t size, float steps_per_unit, std::int8_t* __restrict steps) {
  // Adding 128.5 makes the value positive, so the cast rounds it to the nearest step. That cast vectorises.
  for (std::size_t at = 0; at < size; ++at)
    steps[at] = static_cast<std::int8_t>(
        std::min(255, std::max(0, static_cast<int>(values[at] * steps_per_unit + 128.5F))) - 128);
}

inline void widen_steps(const std::int8_t* steps, std::size_t size, float step, float* __restrict values) {
  for (std::size_t at = 0; at < size; ++at) values[at] = step * static_cast<float>(steps[at]);
}

}  // namespace freshet
