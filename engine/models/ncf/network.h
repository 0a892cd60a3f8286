#pragma once

#include <span>

#include "engine/models/ncf/loss.h"
#include "engine/models/ncf/tower.h"

namespace freshet::neural {

// Says what `Network::differentiate` should compute.
struct GradientOptions {
  bool shared_gradients = true;
  bool loss = false;
  // Scores the product and the tower as two models, each with its own loss. The whole is their mean.
  bool halves_apart = false;
};

// The network of all four models: MF, GMF, MLP and NeuMF. The score is the GMF half (product) plus the MLP half (tower)
// plus the user's and the item's bias. With the contrastive loss, it is the negative distance that the two halves give
// together. This class holds the weights that all users and items share.
class Network {
 public:
  Network(const Shape& shape, Loss loss, Random& random);

  // Returns one score for each sample. The result points into the workspace.
  const float* score(const MiniBatch& batch, Workspace& work) const;
  // Fills the workspace's gradients. Returns the summed loss if asked to, else 0.
  double differentiate(const MiniBatch& batch, Workspace& work, GradientOptions options) const;
  // Fills the workspace with the gradients of each sample's score, not of the loss. The model must not rank by
  // distance.
  void differentiate_scores(const MiniBatch& batch, Workspace& work) const;

  // Returns GMF's output weights followed by the tower's weights. MF has none.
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
