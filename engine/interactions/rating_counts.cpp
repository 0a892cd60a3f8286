#include "engine/interactions/rating_counts.h"

namespace freshet {
namespace {

// Walks inwards from one end of the ratings to the first that is no stray.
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

void RatingCounts::count(Hundredths rating, int sign) {
  if ((counts_[rating] += sign) == 0) counts_.erase(rating);
  total_ += sign;
  sum_ += sign * rating;
}

std::optional<RatingScale> RatingCounts::inferred_scale() const {
  if (counts_.empty()) return std::nullopt;
  return RatingScale{end_of_scale(counts_.begin(), counts_.end(), total_),
                     end_of_scale(counts_.rbegin(), counts_.rend(), total_)};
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
    const auto cells = in.get<std::int64_t>();
    counts_[rating] = cells;
    total_ += cells;
    sum_ += cells * rating;
  }
}

}  // namespace freshet
