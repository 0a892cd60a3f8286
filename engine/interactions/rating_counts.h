#pragma once

#include <map>

#include "engine/settings.h"
#include "engine/store/bytes.h"

namespace freshet {

// How many live cells have each rating.
class RatingCounts {
 public:
  void count(Hundredths rating, int sign);

  std::int64_t total() const { return total_; }
  double mean() const { return total_ == 0 ? 0 : static_cast<double>(sum_) / static_cast<double>(total_); }
  // From the lowest rating to the highest, strays left out. Nothing without ratings.
  std::optional<RatingScale> inferred_scale() const;

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool operator==(const RatingCounts&) const = default;

 private:
  std::map<Hundredths, std::int64_t> counts_;
  std::int64_t total_ = 0, sum_ = 0;
};

}  // namespace freshet
