#pragma once

#include <algorithm>

namespace freshet {

// The share of the usual learning rate when this share of a training run is done. It stays whole for more than half of
// the run, and then falls evenly to a tenth, so that the weights come to rest.
inline float annealed_pace(double done) { return static_cast<float>(std::min(1.0, 0.1 + 2 * (1 - done))); }

}  // namespace freshet
