#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/base/random.h"
#include "engine/ranking/recommender.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

constexpr std::uint32_t kUsers = 500, kTastes = 20;

// Each user keeps to one taste. Lists of best sellers would suit one user in twenty.
std::vector<Event> log_of_tastes() {
  Random random{1};
  std::vector<Event> events;
  while (events.size() < 5000) {
    const std::uint32_t user = random.below(kUsers);
    events.push_back({.user = fmt::format("u{}", user),
                      .item = fmt::format("t{}-{}", user % kTastes, random.below(random.below(40) + 1)),
                      .time = 20'000 * kDay + static_cast<Time>(events.size()) * 5 * kMinute});
  }
  return events;
}

double share_of_own_taste(TestEngine& engine) {
  double own = 0, all = 0;
  for (std::uint32_t user = 0; user < kUsers; ++user) {
    for (const ListEntry& entry :
         engine->reader().list({ListKind::kRecommendations, fmt::format("u{}", user)}).entries) {
      own += entry.id.starts_with(fmt::format("t{}-", user % kTastes)) ? 1 : 0;
      ++all;
    }
  }
  return own / all;
}

std::uint64_t ranker_steps(TestEngine& engine) { return engine->reader().recommender().ranker().steps(); }

TEST(LearningOrder, OneRoundTeachesAsMuchAsOneEventARound) {
  TestEngine live, backfill;
  live.stream(log_of_tastes());
  backfill.apply(log_of_tastes());
  backfill->settle(backfill.output);
  EXPECT_GT(share_of_own_taste(live), 0.85);
  EXPECT_GT(share_of_own_taste(backfill), share_of_own_taste(live) - 0.03);
  EXPECT_GT(ranker_steps(backfill), ranker_steps(live) * 9 / 10);
}

TEST(LearningOrder, LateEventsTeachNothingUntilTheyAreReplayedInOrder) {
  std::vector<Event> by_user = log_of_tastes(), newest_first = log_of_tastes();
  std::ranges::stable_sort(by_user, {}, &Event::user);
  std::ranges::reverse(newest_first);
  for (const std::vector<Event>& events : {by_user, newest_first}) {
    std::string said;
    TestEngine engine({}, {.notice = [&](const std::string& message) { said += message; }});
    engine.apply(events);
    EXPECT_LT(ranker_steps(engine), 100U);

    // A restart in the middle of the pass does not cancel it, and sweeps alone end it.
    engine->begin_sweep();
    engine->sweep_step(engine.output);
    engine.reopen();
    while (!engine->settled()) {
      for (engine->begin_sweep(); engine->sweep_step(engine.output);) {
      }
    }
    EXPECT_GT(ranker_steps(engine), 1500U);
    EXPECT_GT(share_of_own_taste(engine), 0.85);
    EXPECT_THAT(said, ::testing::HasSubstr("out of order"));
    std::vector<std::string> asked;
    for (const ListEntry& entry : engine->reader().list({ListKind::kRecommendations, "u1"}).entries)
      asked.emplace_back(entry.id);
    EXPECT_EQ(engine.recommended("u1"), asked);
    const List trending = engine->reader().list({ListKind::kTrending, "all"});
    EXPECT_THAT(engine.published(ListKind::kTrending, "all"), ::testing::SizeIs(trending.entries.size()));
    for (std::size_t at = 0; const std::string& id : engine.published(ListKind::kTrending, "all"))
      EXPECT_EQ(id, trending.entries.at(at++).id);
  }
}

TEST(LearningOrder, AStateThatTurnsToTheBlendIsReadyForIt) {
  TestEngine engine(SettingValues{{"recommend.model", "trending"}});
  engine.apply(log_of_tastes());
  engine.reopen({{"recommend.model", "blend"}});
  EXPECT_GT(share_of_own_taste(engine), 0.85);
  EXPECT_GT(ranker_steps(engine), 1500U);
}

}  // namespace

}  // namespace freshet::testing
