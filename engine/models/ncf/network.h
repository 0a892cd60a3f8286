#pragma once

#include <span>

#include "engine/models/ncf/loss.h"
#include "engine/models/ncf/tower.h"

namespace freshet::neural {

// What `Network::differentiate` is asked for.
struct Derivation {
  bool shared_gradients = true;
  bool loss = false;
  // Scores the product and the tower as two models, each with its own loss. The whole is their mean.
  bool halves_apart = false;
};

// All four models: the score is the product, plus the tower, plus both biases; or minus the distance that the product
// and the tower give together. It holds the weights that all users and items share.
class Network {
 public:
  Network(const Shape& shape, Loss loss, Random& random);

  // One score for each sample, in the workspace.
  const float* score(const MiniBatch& batch, Workspace& work) const;
  // Fills the workspace's gradients. Returns the summed loss if asked to, else 0.
  double differentiate(const MiniBatch& batch, Workspace& work, Derivation derivation) const;
  // Fills the rows' gradients with those of each sample's score. Not for a model that ranks by distance.
  void differentiate_scores(const MiniBatch& batch, Workspace& work) const;

  // GMF's output weights, then the tower's. Empty for MF.
  std::span<float> shared_weights() { return std::span(weights_).subspan(first_learned()); }
  const float* output_weights() const { return weights_.data(); }

 private:
  std::size_t first_learned() const { return shape_.weighs_factors ? 0 : shape_.tower_at; }
  void forward(const MiniBatch& batch, Workspace& work) const;
  void combine(const MiniBatch& batch, Workspace& work, float product_share, float tower_share) const;
  double add_slopes(const MiniBatch& batch, Workspace& work, float product_share, float tower_share, bool loss) const;
  void clear_gradients(const MiniBatch& batch, Workspace& work) const;
  void backward(const MiniBatch& batch, Workspace& work, bool shared_gradients) const;

  const Shape& shape_;
  Loss loss_;
  Tower tower_;
  AlignedFloats weights_;
};

}  // namespace freshet::neural
