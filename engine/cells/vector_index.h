#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <span>

#include "engine/base/posting_list.h"
#include "engine/cells/item.h"

namespace freshet {

// An approximate nearest-neighbour index of the items' supplied embeddings. Only vectors of the same length are
// compared. The measure is their cosine after subtracting a common centre, since the vectors of a text model all point
// much the same way.
//
// Each vector is projected on a few thousand fixed random directions, and put into the buckets of those where its
// projection is largest. A nearby vector has large projections on some of the same directions (Pham, "Simple yet
// efficient algorithms for maximum inner product search via extreme order statistics", 2021). Unlike a graph index,
// this needs no training, removes a vector without a trace, and is the same after a restart. Only the centres are
// stored.
//
// Any thread may call the const methods while the owner thread is not writing.
class VectorIndex {
 public:
  // Each random axis gives two directions: an even number for its positive side, and the next number for its negative.
  using Direction = std::uint16_t;
  struct Projection {
    float distance;  // The size of the projection, in standard deviations.
    Direction direction;
  };
  // A query vector, quantised so that it can be compared with many items quickly.
  struct Probe {
    std::vector<std::int16_t> numbers;
    float unit = 0, at_centre = 0;
  };

  // The index points into the embedding, which must not move until it is erased. An empty embedding is ignored.
  void insert(ItemId item, const Embedding& embedding);
  void erase(ItemId item, const Embedding& embedding);
  // Moves the centre of the vectors of this length if it has drifted. Call it after a change, but not while a state
  // opens.
  void note_change(std::size_t length);

  bool empty() const { return spaces_.empty(); }
  std::size_t length_of(ItemId item) const { return item < entries_.size() ? entries_[item].length : 0; }
  // Here and in the methods below, some item must have a vector of the given length.
  const PostingList& items_of_length(std::size_t length) const { return spaces_.at(length).items; }
  // Adds the item's centred vector, scaled to the norm `weight`, to `sum`. Both must have the same length.
  void add_to(std::span<float> sum, ItemId item, float weight) const;
  void prepare(std::span<const float> sum, Probe& probe) const;
  // Returns the weighted sum of the item's cosines with the items that were added into the probe. All their vectors
  // must have the same length.
  float compare(const Probe& probe, ItemId item) const;
  void prefetch(ItemId item) const;

  // Returns the `count` directions on which `sum` has the largest projections, largest first.
  static std::vector<Projection> largest_projections(std::span<const float> sum, std::size_t count);
  // Returns the items in a direction's bucket, or null if it is empty.
  const PostingList* items_along(std::size_t length, Direction direction) const;

  void write_centres(ByteWriter& out) const;
  void read_centres(ByteReader& in);  // Call it before any `insert`.
  std::size_t resident_bytes() const;

 private:
  static constexpr std::size_t kBucketsPerVector = 8;

  struct Entry {
    const std::int8_t* numbers = nullptr;
    std::uint32_t length = 0;
    float per_norm = 0, per_centred_norm = 0;
    std::array<Direction, kBucketsPerVector> directions{};
  };
  // The vectors of one length.
  struct Space {
    PostingList items;
    std::vector<std::int64_t> sum;  // The sum is in integers, so that it does not depend on the order of the changes.
    std::vector<float> centre;
    std::uint64_t changes = 0;  // Counts the changes since the centre was last checked.
  };

  static void count(Space& space, const Embedding& embedding, float per_norm, int sign);
  void add_to_buckets(ItemId item);
  void remove_from_buckets(ItemId item);

  std::vector<Entry> entries_;
  std::map<std::size_t, Space> spaces_;
  boost::unordered_flat_map<std::uint32_t, PostingList> buckets_;  // Keyed by length and direction.
};

}  // namespace freshet
