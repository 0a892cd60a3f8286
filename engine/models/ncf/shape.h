#pragma once

#include "engine/base/lanes.h"
#include "engine/base/random.h"
#include "engine/settings/ncf_settings.h"

namespace freshet::neural {

// What the settings make of the model, and of the row that holds one user or item:
//
//   | factors, for the product | the tower's embedding | bias | the optimiser's state |
//
// Both embeddings are padded with zeros to whole lanes. MF and GMF have only the first, MLP only the second.
struct Shape {
  explicit Shape(const NcfSettings& settings);

  // Equal for shapes whose stored weights mean the same.
  std::string signature() const;
  // Gives a row of zeros its first, small embeddings.
  void randomize(float* row, Random& random) const;

  bool has_tower() const { return !layers.empty(); }

  std::size_t factors = 0;
  std::vector<std::size_t> layers;  // Of the tower: its input, then its hidden layers.
  bool weighs_factors = false;      // GMF's output weights; without them, it is MF.
  bool by_distance = false;
  NcfOptimizer optimizer;

  std::size_t tower_inputs = 0;  // From one row.
  std::size_t tower_at = 0;
  std::size_t bias_at = 0;
  std::size_t gradient_size = 0;  // The embeddings and the bias, in whole lanes.
  std::size_t row_size = 0;
};

}  // namespace freshet::neural
