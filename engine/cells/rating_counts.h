#pragma once

#include <map>

#include "engine/settings/settings.h"
#include "engine/store/bytes.h"

namespace freshet {

// How many live cells have each rating, as it was given.
class RatingCounts {
 public:
  // The ends of the usual scales. A rating beyond one is a stray if few others are.
  static constexpr std::array<Hundredths, 2> kUsualBounds = {1000, 10'000};

  void count(Hundredths rating, int sign);

  std::int64_t total() const { return total_; }
  // The tightest of the usual bounds that only strays lie beyond.
  RatingScale bounds_for_strays() const;
  // These two take a rating beyond the bounds for the nearer one.
  double mean(RatingScale bounds) const;
  // From the lowest rating to the highest, rare ones at the ends left out. Nothing without ratings.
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
