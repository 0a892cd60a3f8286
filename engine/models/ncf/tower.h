#pragma once

#include "engine/models/ncf/mini_batch.h"

namespace freshet::neural {

// The MLP half of a model: ReLU layers over the user's and the item's embeddings, then a weighted sum.
// Where the model ranks by distance, each embedding goes through the same layers alone, the last of them linear, and
// the tower gives the squared distance between the results. It holds no weights itself.
class Tower {
 public:
  explicit Tower(const Shape& shape);

  std::size_t weight_count() const { return weight_count_; }
  void randomize(float* weights, Random& random) const;

  // Fills Workspace::tower.
  void forward(const float* weights, const MiniBatch& batch, Workspace& work) const;
  // Backpropagates Workspace::tower_slopes after `forward`. It sets the gradients of the tower's embeddings, and adds
  // to `weight_gradients` unless that is null.
  void backward(const float* weights, const MiniBatch& batch, Workspace& work, float* weight_gradients) const;

 private:
  struct Layer {
    std::size_t inputs, outputs;
    std::size_t weights_at, biases_at;
  };

  void gather(const MiniBatch& batch, Workspace& work) const;
  void output_backward(const float* weights, const MiniBatch& batch, Workspace& work, float* weight_gradients) const;
  void scatter(const MiniBatch& batch, Workspace& work) const;
  bool is_linear(std::size_t layer) const { return shape_.by_distance && layer + 1 == layers_.size(); }
  // The first layer has separate weights for the user, whose share is then computed once for the whole group.
  bool joins_user(std::size_t layer) const { return layer == 0 && !shape_.by_distance; }

  const Shape& shape_;
  std::vector<Layer> layers_;
  std::size_t user_weights_at_ = 0, output_weights_at_ = 0, weight_count_ = 0;
};

}  // namespace freshet::neural
