#pragma once

#include <algorithm>
#include <cassert>
#include <span>
#include <vector>

#include "engine/answers/list.h"
#include "engine/base/aligned.h"
#include "engine/base/lanes.h"
#include "engine/base/rough.h"
#include "engine/base/wide.h"

namespace freshet {

// The features of one subject's candidates. A feature is either shared by all of them or has a column. Each is scaled
// to about 1 whatever the log's size or pace, so that one ranker serves every log. Each thread has its own.
class FeatureTable {
 public:
  static constexpr std::size_t kBlock = kWide;

  // For this many features, in whole lanes.
  explicit FeatureTable(std::size_t width) : shared_(width) {}

  // Every feature is then shared, and 0.
  void reset(std::size_t candidates) {
    size_ = candidates;
    padded_size_ = (candidates + kBlock - 1) / kBlock * kBlock;
    if (values_.size() < shared_.size() * padded_size_) values_.resize(shared_.size() * padded_size_);
    std::ranges::fill(shared_, 0);
    with_column_.clear();
    claims_.clear();
  }

  std::size_t size() const { return size_; }
  // The length of a column. What lies beyond `size` means nothing, and must stay finite.
  std::size_t padded_size() const { return padded_size_; }

  // 0 for the features that have a column.
  std::span<float> shared() { return shared_; }
  std::span<const float> shared() const { return shared_; }

  // Once for a feature. The caller fills the first `size` places.
  float* add_column(std::size_t feature) {
    assert(feature < shared_.size() && std::ranges::count(with_column_, feature) == 0);
    // In order, so that no sum depends on which column came first.
    std::size_t at = with_column_.size();
    for (with_column_.emplace_back(); at > 0 && with_column_[at - 1] > feature; --at)
      with_column_[at] = with_column_[at - 1];
    with_column_[at] = static_cast<std::uint16_t>(feature);
    float* values = values_.data() + feature * padded_size_;
    if (size_ > 0) std::fill_n(values + padded_size_ - kBlock, kBlock, 0.0F);
    return values;
  }
  const float* column(std::size_t feature) const { return values_.data() + feature * padded_size_; }
  std::span<const std::uint16_t> with_column() const { return with_column_; }

  // Each count in the column becomes offset + scale * log2(floor + gain * count).
  void take_logs(float* counts, float floor, float gain, float scale, float offset) const {
    with_wide([=, size = padded_size_](const auto&) {
      for (std::size_t at = 0; at < size / kWide * kWide; ++at)
        counts[at] = offset + scale * rough_log2(floor + gain * counts[at]);
    });
  }

  // Tells how strongly a reason speaks for each candidate, from 0 to 1. The column must last until the next `reset`.
  void claim(Reason reason, const float* strengths) { claims_.emplace_back(reason, strengths); }
  // The strongest claim's reason, unless all are faint: a faint link to the user's items is not why a trending item is
  // there.
  Reason reason_for(std::size_t candidate, Reason otherwise) const {
    constexpr float kFaint = 0.2F;
    float strongest = kFaint;
    for (const auto& [claimed, strengths] : claims_) {
      if (strengths[candidate] < strongest) continue;
      strongest = strengths[candidate];
      otherwise = claimed;
    }
    return otherwise;
  }

 private:
  std::size_t size_ = 0, padded_size_ = 0;
  std::vector<float> shared_;
  AlignedFloats values_;
  std::vector<std::uint16_t> with_column_;
  std::vector<std::pair<Reason, const float*>> claims_;
};

}  // namespace freshet
