#pragma once

#include <map>

#include "engine/settings/settings.h"
#include "engine/store/bytes.h"

namespace freshet {

// A histogram of the live cells' ratings, before clamping.
class RatingCounts {
 public:
  // The ends of the usual rating scales, 10 and 100. A rating beyond one is an outlier if few other ratings are beyond
  // it.
  static constexpr std::array<Hundredths, 2> kUsualBounds = {1000, 10'000};

  void count(Hundredths rating, int sign);

  std::int64_t total() const { return total_; }
  // Returns the tightest of the usual bounds that only outliers lie beyond.
  RatingScale outlier_bounds() const;
  // These two clamp the ratings to the bounds.
  double mean(RatingScale bounds) const;
  // Returns the range of the ratings, ignoring rare ones at either end, or nothing if there are no ratings.
  std::optional<RatingScale> inferred_scale(RatingScale bounds) const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool operator==(const RatingCounts&) const = default;

 private:
  void add(Hundredths rating, std::int64_t cells);

  std::map<Hundredths, std::int64_t> counts_;
  std::int64_t total_ = 0, sum_ = 0;
  std::array<std::int64_t, kUsualBounds.size()> beyond_{};
};

}  // namespace freshet
