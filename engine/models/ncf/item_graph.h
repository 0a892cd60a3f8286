#pragma once

#include <memory>

#include "engine/store/bytes.h"

namespace freshet::neural {

// hnswlib's graph over points that never move, by Euclidean distance. The same insertions give the same graph, whether
// or not it was written and read in between. Any thread may call `nearest` while nothing else is called.
class ItemGraph {
 public:
  // Points have `dimensions` numbers, in whole lanes.
  ItemGraph(std::size_t dimensions, std::size_t capacity);
  ~ItemGraph();

  std::size_t size() const;
  std::size_t capacity() const;
  void insert(ItemId item, const float* point);
  // Frees what only `insert` needs.
  void seal();

  // Replaces `out` with up to `count` items near the point, in no order. A greater count also searches more widely.
  void nearest(const float* point, std::size_t count, std::vector<ItemId>& out) const;

  // It is stored in pages, which must be read in order.
  std::uint32_t page_count() const;
  void write_page(std::uint32_t page, ByteWriter& out) const;
  void read_page(ByteReader& in);

  std::size_t heap_size() const;

 private:
  struct Hnsw;
  std::unique_ptr<Hnsw> hnsw_;
};

}  // namespace freshet::neural
