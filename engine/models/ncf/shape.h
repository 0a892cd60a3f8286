#pragma once

#include "engine/base/lanes.h"
#include "engine/base/random.h"
#include "engine/settings/ncf_settings.h"

namespace freshet::neural {

// The model's dimensions, as the settings determine them, and the layout of the row of one user or item:
//
//   | factors, for the product | the tower's embedding | bias | the optimiser's state |
//
// Both embeddings are padded with zeros to a multiple of kLanes. MF and GMF have only the first, and MLP only the
// second.
struct Shape {
  explicit Shape(const NcfSettings& settings);

  // Two shapes have the same signature if one can use the other's stored weights.
  std::string signature() const;
  // Initialises the embeddings of a zeroed row with small random values.
  void randomize(float* row, Random& random) const;

  bool has_tower() const { return !layers.empty(); }

  std::size_t factors = 0;
  std::vector<std::size_t> layers;  // The width of the tower's input, then of each hidden layer.
  bool weighs_factors = false;      // Whether the factors have learned output weights, as in GMF. MF has none.
  bool by_distance = false;
  NcfOptimizer optimizer;

  std::size_t tower_inputs = 0;  // How many of the tower's inputs come from each of the two rows.
  std::size_t tower_at = 0;
  std::size_t bias_at = 0;
  std::size_t gradient_size = 0;  // Covers the embeddings and the bias, padded to a multiple of kLanes.
  std::size_t row_size = 0;
};

}  // namespace freshet::neural
