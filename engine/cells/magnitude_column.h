#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// The numbers or times that items have under one attribute, for scans. It takes memory only for the items that have
// one.
class MagnitudeColumn {
 public:
  static constexpr std::size_t kBlock = 2048;
  using Values = std::array<double, kBlock>;  // NaN for an item that has none.

  void set(ItemId item, double magnitude);  // NaN takes it away.

  // Of the items from `block` × kBlock on. It may be `scratch`, and is null if none of them has a magnitude.
  const Values* block(std::size_t block, Values& scratch) const;
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_ + blocks_.capacity() * sizeof(blocks_[0]); }

 private:
  struct Entry {
    std::uint32_t place;
    double magnitude;
  };
  // Its magnitudes are in `dense` while there are many, and else in `sparse`, by place.
  struct Block {
    std::unique_ptr<Values> dense;
    std::vector<Entry> sparse;
    std::size_t size = 0;

    void set(std::uint32_t place, double magnitude);
    void spread(Values& values) const;
    void fit();
    std::size_t bytes() const;
  };

  std::vector<std::unique_ptr<Block>> blocks_;
  std::size_t size_ = 0, bytes_ = 0;
};

}  // namespace freshet
