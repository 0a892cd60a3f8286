#pragma once

#include <optional>

namespace boost::json {
class value;
}

namespace freshet {

struct Interval {
  double low = 0, high = 0;
};

struct Estimate {
  double value = 0;
  std::optional<Interval> interval;  // Nullopt if there are too few users.
};

boost::json::value estimate_json(const std::optional<Estimate>& estimate);

}  // namespace freshet
