#include "engine/cells/rating_counts.h"

namespace freshet {
namespace {

// Walks inwards from one end of the ratings to the first that is not rare.
template <class Iterator>
Hundredths end_of_scale(Iterator at, Iterator end, std::int64_t total) {
  const Hundredths far_end = std::prev(end)->first;
  for (std::int64_t passed = 0; std::next(at) != end; ++at) {
    passed += at->second;
    const Hundredths gap = std::abs(std::next(at)->first - at->first), rest = std::abs(far_end - std::next(at)->first);
    const bool rare = passed * 1000 <= total || (passed == 1 && total >= 100);
    const bool lone_and_far = passed == 1 && rest > 0 && gap > 2 * rest;
    if (!rare && !lone_and_far) break;
  }
  return at->first;
}

}  // namespace

void RatingCounts::count(Hundredths rating, int sign) { add(rating, sign); }

void RatingCounts::add(Hundredths rating, std::int64_t cells) {
  if ((counts_[rating] += cells) == 0) counts_.erase(rating);
  total_ += cells;
  sum_ += cells * rating;
  for (std::size_t at = 0; at < beyond_.size(); ++at) beyond_[at] += std::abs(rating) > kUsualBounds[at] ? cells : 0;
}

RatingScale RatingCounts::outlier_bounds() const {
  for (std::size_t at = 0; at < beyond_.size(); ++at) {
    if (total_ >= 100 && 100 * beyond_[at] <= total_) return {-kUsualBounds[at], kUsualBounds[at]};
  }
  return {-kMaxHundredths, kMaxHundredths};
}

double RatingCounts::mean(RatingScale bounds) const {
  if (total_ == 0) return 0;
  std::int64_t sum = sum_;
  for (auto at = counts_.begin(); at != counts_.end() && at->first < bounds.lowest; ++at)
    sum += at->second * (bounds.lowest - at->first);
  for (auto at = counts_.rbegin(); at != counts_.rend() && at->first > bounds.highest; ++at)
    sum += at->second * (bounds.highest - at->first);
  return static_cast<double>(sum) / static_cast<double>(total_);
}

std::optional<RatingScale> RatingCounts::inferred_scale(RatingScale bounds) const {
  if (counts_.empty()) return std::nullopt;
  return RatingScale{std::clamp(end_of_scale(counts_.begin(), counts_.end(), total_), bounds.lowest, bounds.highest),
                     std::clamp(end_of_scale(counts_.rbegin(), counts_.rend(), total_), bounds.lowest, bounds.highest)};
}

void RatingCounts::write(ByteWriter& out) const {
  out.put(static_cast<std::uint32_t>(counts_.size()));
  for (const auto& [rating, cells] : counts_) {
    out.put(rating);
    out.put(cells);
  }
}

void RatingCounts::read(ByteReader& in) {
  for (auto left = in.get<std::uint32_t>(); left > 0; --left) {
    const auto rating = in.get<Hundredths>();
    add(rating, in.get<std::int64_t>());
  }
}

}  // namespace freshet
