#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/lanes.h"

namespace freshet {

// The features of one subject's candidates. A feature is either shared by all of them or has a column.
class FeatureTable {
 public:
  static constexpr std::size_t kFeatures = 32, kBlock = 2 * kLanes;
  using Row = std::array<float, kFeatures>;

  // Every feature is then shared, and 0.
  void reset(std::size_t candidates) {
    size_ = candidates;
    padded_size_ = (candidates + kBlock - 1) / kBlock * kBlock;
    if (values_.size() < kFeatures * padded_size_) values_.resize(kFeatures * padded_size_);
    shared_.fill(0);
    column_count_ = 0;
  }

  std::size_t size() const { return size_; }
  // The length of a column. What lies beyond `size` means nothing, and must stay finite.
  std::size_t padded_size() const { return padded_size_; }

  // 0 for the features that have a column.
  Row& shared() { return shared_; }
  const Row& shared() const { return shared_; }

  // Once for a feature. The caller fills the first `size` places.
  float* add_column(std::size_t feature) {
    // In order, so that no sum depends on which column came first.
    std::size_t at = column_count_++;
    for (; at > 0 && with_column_[at - 1] > feature; --at) with_column_[at] = with_column_[at - 1];
    with_column_[at] = static_cast<std::uint8_t>(feature);
    float* values = values_.data() + feature * padded_size_;
    if (size_ > 0) std::fill_n(values + padded_size_ - kBlock, kBlock, 0.0F);
    return values;
  }
  const float* column(std::size_t feature) const { return values_.data() + feature * padded_size_; }
  std::span<const std::uint8_t> with_column() const { return std::span(with_column_).first(column_count_); }

 private:
  std::size_t size_ = 0, padded_size_ = 0, column_count_ = 0;
  Row shared_{};
  std::array<std::uint8_t, kFeatures> with_column_{};
  std::vector<float> values_;
};

}  // namespace freshet
