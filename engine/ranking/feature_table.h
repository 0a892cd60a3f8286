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

// The features of one subject's candidates. A feature either has one value that all candidates share, or a column with
// a value for each. Every feature is scaled to a magnitude of about 1 whatever the size or rate of the log, so that one
// ranker suits every log. Each thread has its own.
class FeatureTable {
 public:
  static constexpr std::size_t kBlock = kWide;

  // `width` is the number of features, rounded up to a multiple of kLanes.
  explicit FeatureTable(std::size_t width) : shared_(width) {}

  // Makes every feature shared, with the value 0.
  void reset(std::size_t candidates) {
    size_ = candidates;
    padded_size_ = (candidates + kBlock - 1) / kBlock * kBlock;
    if (values_.size() < shared_.size() * padded_size_) values_.resize(shared_.size() * padded_size_);
    std::ranges::fill(shared_, 0);
    with_column_.clear();
    reasons_.clear();
  }

  // Copies the features, without the reasons. Both tables must have the same width.
  void copy_from(const FeatureTable& other) {
    reset(other.size_);
    shared_ = other.shared_;
    with_column_ = other.with_column_;
    for (const std::size_t feature : with_column_)
      std::copy_n(other.column(feature), padded_size_, values_.data() + feature * padded_size_);
  }

  std::size_t size() const { return size_; }
  // Returns the length of a column. Values beyond `size` are padding, and must stay finite.
  std::size_t padded_size() const { return padded_size_; }

  // Returns the shared values. A feature that has a column is 0 here.
  std::span<float> shared() { return shared_; }
  std::span<const float> shared() const { return shared_; }

  // Gives a feature a column, at most once after each `reset`. The caller must fill its first `size` values.
  float* add_column(std::size_t feature) {
    assert(feature < shared_.size() && std::ranges::count(with_column_, feature) == 0);
    // Keep the columns sorted, so that floating-point sums do not depend on the order in which they were added.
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

  // Offers a reason for the candidates, with a strength from 0 to 1 for each. `strengths` must stay valid until the
  // next `reset`.
  void offer_reason(Reason reason, const float* strengths) { reasons_.emplace_back(reason, strengths); }
  // Returns the strongest reason offered, or `otherwise` if all are weak. For example, a weak link to the user's items
  // should not be given as the reason for a trending item.
  Reason reason_for(std::size_t candidate, Reason otherwise) const {
    constexpr float kWeakReason = 0.2F;
    float strongest = kWeakReason;
    for (const auto& [reason, strengths] : reasons_) {
      if (strengths[candidate] < strongest) continue;
      strongest = strengths[candidate];
      otherwise = reason;
    }
    return otherwise;
  }

 private:
  std::size_t size_ = 0, padded_size_ = 0;
  std::vector<float> shared_;
  AlignedFloats values_;
  std::vector<std::uint16_t> with_column_;
  std::vector<std::pair<Reason, const float*>> reasons_;
};

}  // namespace freshet
