#include "app/cluster/offsets.h"

#include <algorithm>

namespace freshet {

std::int64_t offset_in(const Offsets& positions, const Partition& partition) {
  const auto position = positions.find(partition);
  return position == positions.end() ? 0 : position->second;
}

bool reaches(const Offsets& positions, const Offsets& goals) {
  return std::ranges::all_of(goals, [&](const auto& goal) { return goal.second <= offset_in(positions, goal.first); });
}

Offsets starts_of(const std::string& topic, std::size_t partitions) {
  Offsets starts;
  while (starts.size() < partitions) starts.emplace(Partition{topic, static_cast<std::int32_t>(starts.size())}, 0);
  return starts;
}

}  // namespace freshet
