#pragma once

#include <set>

#include "engine/store/cached_table.h"

namespace freshet {

// When to look at each user for expired events: a priority queue in the store, in buckets by time.
class ExpirySchedule {
 public:
  struct Check {
    Time time = 0;
    std::uint64_t user = 0;

    auto operator<=>(const Check&) const = default;
  };

  ExpirySchedule(Tables& tables, Time window, bool discard_stored);

  void add(const Check& check);
  // Removes and returns the earliest check, if it lies before the horizon.
  std::optional<Check> take_before(Time horizon);

 private:
  std::uint64_t bucket_of(Time time) const;

  std::uint64_t bucket_span_;
  CachedTable<std::uint64_t, VectorRecord<Check>> heaps_;
  std::set<std::uint64_t> buckets_;  // Those that are not empty.
};

}  // namespace freshet
