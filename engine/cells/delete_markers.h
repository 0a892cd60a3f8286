#pragma once

#include <map>
#include <set>

#include "engine/base/types.h"
#include "engine/cells/name_digest.h"
#include "engine/store/bytes.h"

namespace freshet {

// When one user last deleted each item, so that an older event that arrives later can be ignored. Items are keyed by
// the digest of their name, so that a marker does not keep an item in the catalogue.
class DeleteMarkers {
 public:
  Time time_of(const NameDigest& item) const;  // Returns kNever if there is no marker.
  Time oldest() const { return by_time_.begin()->first; }

  void mark(const NameDigest& item, Time time);
  void drop_until(Time time);

  void write(ByteWriter& out) const;
  void read(ByteReader& in);
  bool empty() const { return times_.empty(); }
  std::size_t heap_size() const { return 128 * times_.size(); }

 private:
  // Half of a digest is enough to tell one user's items apart.
  std::map<std::uint64_t, Time> times_;
  std::set<std::pair<Time, std::uint64_t>> by_time_;
};

}  // namespace freshet
