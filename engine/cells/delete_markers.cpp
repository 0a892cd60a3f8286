#include "engine/cells/delete_markers.h"

namespace freshet {

Time DeleteMarkers::time_of(const NameDigest& item) const {
  const auto found = times_.find(item.low);
  return found == times_.end() ? kNever : found->second;
}

void DeleteMarkers::mark(const NameDigest& item, Time time) {
  Time& marked = times_.try_emplace(item.low, time).first->second;
  by_time_.erase({marked, item.low});
  marked = std::max(marked, time);
  by_time_.emplace(marked, item.low);
}

void DeleteMarkers::drop_until(Time time) {
  for (; !empty() && oldest() <= time; by_time_.erase(by_time_.begin())) times_.erase(by_time_.begin()->second);
}

void DeleteMarkers::write(ByteWriter& out) const {
  for (const auto& [item, time] : times_) {
    out.put(item);
    out.put(time);
  }
}

void DeleteMarkers::read(ByteReader& in) {
  while (!in.done()) {
    const NameDigest item{.low = in.get<std::uint64_t>()};
    mark(item, in.get<Time>());
  }
}

}  // namespace freshet
