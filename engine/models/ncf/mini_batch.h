#pragma once

#include <cstdint>
#include <vector>

#include "engine/models/ncf/item_rows.h"

namespace freshet::neural {

// The samples from `first` to `end` belong to one user, whose vector takes one gradient step for all of them. The
// positives come first. Negative n is paired with positive n modulo the number of positives.
struct Group {
  const float* user = nullptr;
  std::uint32_t first = 0, first_negative = 0, end = 0;
};

struct MiniBatch {
  std::vector<Group> groups;
  // These two have one element for each sample.
  std::vector<const float*> items;
  std::vector<float> confidences;

  void clear() {
    groups.clear();
    items.clear();
    confidences.clear();
  }
};

// The buffers of a forward and backward pass over a mini-batch. They only grow, so later passes allocate nothing.
struct Workspace {
  // For each sample, these hold what the GMF half (product) and the MLP half (tower) add to its score or squared
  // distance, and the loss's derivatives (slopes) with respect to those.
  AlignedFloats product, tower, product_slopes, tower_slopes;
  AlignedFloats scores, score_slopes;
  // The first two have Shape::gradient_size floats for each sample and for each group, respectively. The third has one
  // float for each shared weight.
  AlignedFloats item_gradients, user_gradients, shared_gradients;
  AlignedFloats weighted_user;
  // The tower's inputs and each layer's outputs. Each has a row for every sample, followed by a row for every group.
  std::vector<AlignedFloats> activations;
  AlignedFloats slopes_above, slopes_below, transposed;

  std::size_t heap_size() const {
    std::size_t bytes = 0;
    for (const AlignedFloats* buffer :
         {&product, &tower, &product_slopes, &tower_slopes, &scores, &score_slopes, &item_gradients, &user_gradients,
          &shared_gradients, &slopes_above, &slopes_below}) {
      bytes += heap_bytes(*buffer);
    }
    for (const AlignedFloats& buffer : activations) bytes += heap_bytes(buffer);
    return bytes;
  }
};

}  // namespace freshet::neural
