#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

// The numeric or time values of one attribute, as a column that filters can scan. It takes memory only for the items
// that have a value.
class MagnitudeColumn {
 public:
  static constexpr std::size_t kBlock = 2048;
  using Values = std::array<double, kBlock>;  // An item without a value has NaN.

  void set(ItemId item, double magnitude);  // NaN removes the value.

  // Returns the values of the items from `block` × kBlock on, or null if none has one. The result may be `scratch`.
  const Values* block(std::size_t block, Values& scratch) const;
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return bytes_ + blocks_.capacity() * sizeof(blocks_[0]); }

 private:
  struct Entry {
    std::uint32_t place;
    double magnitude;
  };
  // A block uses `dense` while it has many values, and otherwise `sparse`, which is sorted by `place`.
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
