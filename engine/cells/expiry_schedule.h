#pragma once

#include <set>

#include "engine/cells/name_digest.h"
#include "engine/store/cached_table.h"

namespace freshet {

// When to look for what the window has passed: a priority queue in the store, in buckets by time.
class ExpirySchedule {
 public:
  enum class Subject : std::uint64_t { kUser, kErasure, kDormantItem };
  struct Check {
    Time time = 0;
    Subject subject = Subject::kUser;
    NameDigest key;  // Of a name; or, for kUser, the user's number in `low`.

    auto operator<=>(const Check&) const = default;
  };

  ExpirySchedule(Tables& tables, Time window, bool discard_stored);

  void add(const Check& check);
  bool has_check_before(Time horizon) const { return !buckets_.empty() && earliest_ < horizon; }
  // Removes and returns the earliest check. There must be one.
  Check take();

 private:
  std::uint64_t bucket_of(Time time) const;
  void find_earliest();

  std::uint64_t bucket_span_;
  CachedTable<std::uint64_t, VectorRecord<Check>> heaps_;
  std::set<std::uint64_t> buckets_;  // Those that are not empty.
  Time earliest_ = 0;
};

}  // namespace freshet
