#include "app/cluster/catch_up.h"

#include <algorithm>

namespace freshet {
namespace {

constexpr Time kShortPass = 2 * kSecond;

std::uint64_t offsets_between(const Offsets& positions, const Offsets& goals) {
  std::uint64_t offsets = 0;
  for (const auto& [partition, goal] : goals)
    offsets += std::max<std::int64_t>(0, goal - offset_in(positions, partition));
  return offsets;
}

}  // namespace

bool CatchUp::is_near(const Offsets& own, const Offsets& cluster, std::uint64_t lag, Time now) {
  const Pass next{cluster, offsets_between(own, cluster), now};
  const Pass done = pass_.value_or(next);
  const bool pass_ends = reaches(own, done.goal);
  pass_ = pass_ends ? next : done;
  if (!pass_ends) return false;
  // A cluster with a backlog also reads at full speed, so the passes may never get short. Join anyway in that case,
  // since the cluster's lists are late already.
  const bool gains = 10 * next.length < 9 * done.length, cluster_is_as_far_behind = 2 * next.length <= lag;
  return next.length == 0 || now - done.start < kShortPass || (!gains && cluster_is_as_far_behind);
}

}  // namespace freshet
