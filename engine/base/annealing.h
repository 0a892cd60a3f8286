#pragma once

#include <algorithm>

namespace freshet {

// The learning rate schedule: returns the factor on the usual rate once the fraction `done` of a training run is over.
// The factor is 1 for a little over half of the run, and then falls linearly to 0.1, so that the weights converge.
inline float annealed_pace(double done) { return static_cast<float>(std::min(1.0, 0.1 + 2 * (1 - done))); }

}  // namespace freshet
