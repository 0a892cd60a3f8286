#pragma once

#include "engine/base/prefetch.h"
#include "engine/models/sequence/sequence_network.h"

namespace freshet {

// The sequence model as lists read it: a copy with a byte for each number. A vector then fills one cache line, and the
// network can learn on another thread meanwhile. Any thread may make const calls while the owner changes nothing.
class SequenceScorer {
  struct Scales {
    float vector = 0, lead = 0;  // The first is 0 for an item that the network has not met.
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

  // Rows on their way from the network.
  struct Update {
    std::vector<ItemId> items;
    std::vector<Scales> scales;
    std::vector<std::int8_t> numbers;
  };

  explicit SequenceScorer(const SequenceSettings& settings) : network_(settings), factors_(network_.factors()) {}

  bool knows(ItemId item) const { return item < scales_.size() && scales_[item].vector > 0; }
  void prefetch(std::span<const ItemId> items) const;
  // From at most `sequence.context` items that it knows.
  void make_query(std::span<const ItemId> newest_first, Query& query) const;
  // Each item's product with the query, and that plus its bias.
  void score(const Query& query, std::span<const ItemId> items, float* fits, float* scores) const;
  // Each item's product with the newest item of the query.
  void compare_to_last(const Query& query, std::span<const ItemId> items, float* products) const;

  // For any thread, whatever the owner does.
  void add_to(Update& update, ItemId item, const float* row) const;

  // The rest is for the owner.
  void grow(std::size_t items);
  // It empties the update.
  void adopt(Update& update, const SequenceNetwork& network);
  void forget(ItemId item) { scales_[item] = {}; }
  std::size_t resident_bytes() const { return heap_bytes(scales_) + heap_bytes(numbers_); }

 private:
  const std::int8_t* numbers_of(ItemId item) const { return &numbers_[2 * factors_ * item]; }
  float product_with(const std::int16_t* query, ItemId item) const;

  SequenceNetwork network_;
  const std::size_t factors_;
  std::vector<Scales> scales_;
  // By item: the vector, then the leading one.
  Aligned<std::int8_t> numbers_;
};

}  // namespace freshet
