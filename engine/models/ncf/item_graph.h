#pragma once

#include <memory>

#include "engine/store/bytes.h"

namespace freshet::neural {

// An HNSW index for approximate nearest neighbours by Euclidean distance, built on hnswlib. Points cannot be updated.
// The same insertions always give the same graph, even if it is saved and loaded in between. Any thread may call
// `nearest` while no other method is running.
class ItemGraph {
 public:
  // `dimensions` must be a multiple of kLanes.
  ItemGraph(std::size_t dimensions, std::size_t capacity);
  ~ItemGraph();

  std::size_t size() const;
  std::size_t capacity() const;
  void insert(ItemId item, const float* point);
  // Frees the memory that only `insert` needs. No insertion may follow.
  void seal();

  // Replaces `out` with up to `count` items near the point, unsorted. A greater count also widens the search.
  void nearest(const float* point, std::size_t count, std::vector<ItemId>& out) const;

  // The graph is stored in pages, which must be read back in order.
  std::uint32_t page_count() const;
  void write_page(std::uint32_t page, ByteWriter& out) const;
  void read_page(ByteReader& in);

  std::size_t heap_size() const;

 private:
  struct Hnsw;
  std::unique_ptr<Hnsw> hnsw_;
};

}  // namespace freshet::neural
