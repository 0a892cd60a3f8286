#pragma once

#include <cstdint>
#include <vector>

#include "engine/models/ncf/item_rows.h"

namespace freshet::neural {

// The samples from `first` to `end` belong to one user, who takes one step for all of them. The positives come first;
// the nth negative is the partner of positive n modulo their number.
struct Group {
  const float* user = nullptr;
  std::uint32_t first = 0, first_negative = 0, end = 0;
};

struct MiniBatch {
  std::vector<Group> groups;
  // For each sample.
  std::vector<const float*> items;
  std::vector<float> confidences;

  void clear() {
    groups.clear();
    items.clear();
    confidences.clear();
  }
};

// What a pass over a mini-batch computes. Its buffers only grow, so that the next pass allocates nothing.
struct Workspace {
  // For each sample: what the product and the tower add to its score (or its squared distance), and the loss's slopes.
  AlignedFloats product, tower, product_slopes, tower_slopes;
  AlignedFloats scores, score_slopes;
  // Shape::gradient_size numbers for each sample and each group; one for each shared weight.
  AlignedFloats item_gradients, user_gradients, shared_gradients;
  AlignedFloats weighted_user;
  // The tower's inputs and each layer's outputs, a row for each sample and then for each group.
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
