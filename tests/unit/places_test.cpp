#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "app/report/earnings.h"
#include "engine/base/errors.h"
#include "engine/base/random.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

// Each visit shows four items at one time, some of which are clicked. Half of the visitors log in only afterwards.
TEST(Places, AreCountedExactlyInAnyOrderOfArrival) {
  Random random{5};
  std::vector<Event> events;
  std::map<int, freshet::Outcome> expected;
  for (int visit = 0; visit < 60; ++visit) {
    const Time time = (1 + visit) * 3 * kHour;
    const std::string account = fmt::format("u{}", random.below(5)), alias = fmt::format("c{}", visit);
    const bool logs_in = visit % 2 == 0;
    const std::string user = logs_in ? std::string(kAliasPrefix) + alias : account;
    if (logs_in)
      events.push_back({.action = Action::kIdentify, .user = account, .time = time + kMinute, .alias = alias});
    const auto first = random.below(6);
    for (std::uint16_t place = 1; place <= 4; ++place) {
      const std::string item = fmt::format("i{}", (first + place) % 6);
      events.push_back({.action = Action::kImpression,
                        .user = user,
                        .item = item,
                        .time = time,
                        .scenario = "home",
                        .position = place});
      ++expected[place].impressions;
      if (random.below(1 + place) > 0) continue;
      events.push_back({.user = account,
                        .item = item,
                        .type = "click",
                        .time = time + 2 * kMinute,
                        .scenario = random.below(2) == 0 ? "home" : ""});
      ++expected[place].clicks;
    }
  }
  for (int turn = 0; turn < 4; ++turn) {
    TestEngine engine;
    engine.apply({events.begin(), events.begin() + 100});
    engine.reopen();
    engine.apply(events);
    EXPECT_TRUE(engine->reader().outcomes(false).scenarios.at("home").by_place == expected) << turn;
    EXPECT_THAT(earnings_as_json(earnings_of(engine->reader(), 0)), HasSubstr(R"({"place":4,"impressions":60,)"));
    for (std::size_t left = events.size(); left > 1; --left) std::swap(events[left - 1], events[random.below(left)]);
  }
}

TEST(ExplorationShare, CountsTheEntriesThatWereServedAndOutlastsARestart) {
  TestEngine engine;
  Random random{3};
  EntryCounts::Count served;
  engine.apply({{.user = "first", .item = "i0", .time = 0},
                {.action = Action::kImpression, .user = "u0", .item = "i0", .time = 0, .scenario = "default"}});
  for (int visit = 0; visit < 200; ++visit) {
    const std::string user = fmt::format("u{}", visit);
    const Time time = visit * kMinute;
    std::vector<Event> events = {{.action = Action::kDescribeItem,
                                  .item = fmt::format("i{}", visit / 4),
                                  .time = time,
                                  .details = std::make_shared<ItemDetails>(ItemDetails{.title = "A story"})}};
    const Answer answer = engine->reader().recommend({.user = user});
    for (std::uint16_t place = 0; const ListEntry& entry : answer.list.entries) {
      ++served.entries;
      served.explore += entry.reason == Reason::kExplore ? 1 : 0;
      const std::string item(entry.id);
      events.push_back({.action = Action::kImpression,
                        .user = user,
                        .item = item,
                        .time = time,
                        .scenario = "default",
                        .position = ++place});
      if (random.below(4) == 0) events.push_back({.user = user, .item = item, .type = "click", .time = time + kSecond});
    }
    engine.apply(events);
  }
  ASSERT_GT(served.explore, 0U);
  engine.reopen();
  const EntryCounts counts = engine->reader().exploration().at("default");
  EXPECT_EQ(counts.served.entries, served.entries);
  EXPECT_EQ(counts.served.explore, served.explore);
  EXPECT_GT(counts.published.entries, 0U);
  EXPECT_THAT(earnings_as_text(earnings_of(engine->reader(), 0)), HasSubstr("entries served"));
}

TEST(LongLists, AreOnlyForAudiences) {
  TestEngine engine;
  engine.stream(events_from("ann tea view; ann pot view; bob tea view"));
  Request request{.scenario = "audience", .items = {"pot"}, .filter = {.k = 501}, .longest_list = 500};
  EXPECT_EQ(engine->reader().recommend(request).list.entries.size(), 1U);
  request.scenario = "similar";
  EXPECT_THROW(engine->reader().recommend(request), RequestError);
}

}  // namespace
}  // namespace freshet::testing
