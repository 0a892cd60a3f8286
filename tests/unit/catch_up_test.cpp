#include "app/cluster/catch_up.h"

#include <gtest/gtest.h>

namespace freshet::testing {
namespace {

// A place in the input that moves on so many offsets a second.
struct MovingOffset {
  std::int64_t start = 0, rate = 0;

  std::int64_t at(Time time) const { return start + rate * time / kSecond; }
};

struct Joining {
  Time time = 0;
  std::int64_t offsets_behind = 0;
};

// Nothing, if it has not joined after an hour.
std::optional<Joining> joining_of(MovingOffset newcomer, MovingOffset cluster, MovingOffset end) {
  CatchUp catch_up;
  const Partition partition{"events", 0};
  for (Time now = 0; now < kHour; now += 500 * kMillisecond) {
    const std::int64_t own = std::min(newcomer.at(now), end.at(now)), theirs = std::min(cluster.at(now), end.at(now));
    if (catch_up.is_near({{partition, own}}, {{partition, theirs}}, end.at(now) - own, now))
      return Joining{now, theirs - own};
  }
  return std::nullopt;
}

TEST(CatchUp, InstancesThatStartTogetherJoinAtOnce) {
  EXPECT_EQ(joining_of({0, 1000}, {0, 1000}, {1'000'000, 0}).value_or(Joining{kHour}).time, 0);
  EXPECT_LE(joining_of({0, 1000}, {1000, 1000}, {1'000'000, 0}).value_or(Joining{kHour}).time, kSecond);
}

TEST(CatchUp, ANewcomerJoinsOnlySecondsBehindALiveCluster) {
  const MovingOffset live{600'000, 500};
  EXPECT_LE(joining_of({0, 1000}, live, live).value_or(Joining{0, INT64_MAX}).offsets_behind, 2000);
}

TEST(CatchUp, OneThatCannotKeepUpTakesNoShards) {
  const MovingOffset live{60'000, 1000};
  EXPECT_FALSE(joining_of({0, 900}, live, live));
}

TEST(CatchUp, AClusterWithABacklogCanBeJoined) {
  const MovingOffset end{100'000'000, 0};
  EXPECT_LE(joining_of({0, 1000}, {60'000, 1000}, end).value_or(Joining{kHour}).time, kMinute);
  // While it gains on them, it goes on.
  EXPECT_LE(joining_of({0, 2000}, {60'000, 1000}, end).value_or(Joining{0, INT64_MAX}).offsets_behind, 4000);
}

}  // namespace
}  // namespace freshet::testing
