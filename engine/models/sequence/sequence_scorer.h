#pragma once

#include "engine/base/prefetch.h"
#include "engine/models/sequence/sequence_network.h"

namespace freshet {

// A copy of the sequence model for making lists, quantised to one byte for each number. A vector then fits in one cache
// line, and the network can keep training on another thread. Any thread may make const calls while the owner changes
// nothing.
class SequenceScorer {
  struct Scales {
    float vector = 0, lead = 0;  // `vector` is 0 for an item that the network has not seen.
    float bias = -1;
  };

 public:
  // Each thread has its own.
  struct Query {
    std::vector<std::int16_t> next, last;
    float last_scale = 0;
    AlignedFloats rows;
    std::vector<float> floats;
  };

  // Quantised rows that wait to be adopted by the scorer.
  struct Update {
    std::vector<ItemId> items;
    std::vector<Scales> scales;
    std::vector<std::int8_t> numbers;
  };

  explicit SequenceScorer(const SequenceSettings& settings) : network_(settings), factors_(network_.factors()) {}

  bool knows(ItemId item) const { return item < scales_.size() && scales_[item].vector > 0; }
  void prefetch(std::span<const ItemId> items) const;
  // Takes at most `sequence.context` items, all of which the scorer must know.
  void make_query(std::span<const ItemId> newest_first, Query& query) const;
  // Writes each item's dot product with the query to `fits`, and that product plus the item's bias to `scores`.
  void score(const Query& query, std::span<const ItemId> items, float* fits, float* scores) const;
  // Writes each item's dot product with the newest item in the query's context.
  void compare_to_last(const Query& query, std::span<const ItemId> items, float* products) const;

  // Quantises a row into the update. Any thread may call this, whatever the owner is doing.
  void add_to(Update& update, ItemId item, const float* row) const;

  // Only the owner may call the remaining methods.
  void grow(std::size_t items);
  // Takes over the update's rows and the network's shared weights, and empties the update.
  void adopt(Update& update, const SequenceNetwork& network);
  void forget(ItemId item) { scales_[item] = {}; }
  std::size_t resident_bytes() const { return heap_bytes(scales_) + heap_bytes(numbers_); }

 private:
  const std::int8_t* numbers_of(ItemId item) const { return &numbers_[2 * factors_ * item]; }
  float product_with(const std::int16_t* query, ItemId item) const;

  SequenceNetwork network_;
  const std::size_t factors_;
  std::vector<Scales> scales_;
  // Each item's main vector, followed by its leading vector.
  Aligned<std::int8_t> numbers_;
};

}  // namespace freshet
