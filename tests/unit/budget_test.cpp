#include "engine/base/budget.h"

#include <gtest/gtest.h>

#include "engine/ranking/recommender.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

std::size_t examples_within(const Budget& budget) {
  std::size_t examples = 0;
  for (std::size_t at = budget.first_example(); at < budget.load.events; at += 1 + budget.gap_after_example(at, 100))
    ++examples;
  return examples;
}

// Small rounds take turns, so this averages over many.
double idle_lists_per_event(std::size_t events) {
  constexpr std::size_t kRounds = 1024;
  std::size_t lists = 0;
  for (std::size_t round = 0; round < kRounds; ++round)
    lists += Budget::for_round({.events = events, .seq = round * events}).idle_lists(0);
  return static_cast<double>(lists) / static_cast<double>(kRounds * events);
}

TEST(Budget, OnlyTheStartOfALongBackfillTrainsTheRankerLess) {
  const auto examples_with = [](std::uint64_t to_come) {
    return examples_within(
        Budget::for_round({.events = 10'000, .interactions_to_come = to_come, .defers_lists = true}));
  };
  EXPECT_EQ(examples_with(100'000), examples_with(0));
  EXPECT_LT(10 * examples_with(1'000'000), examples_with(0));
  EXPECT_LT(examples_with(10'000'000), examples_with(1'000'000));
  EXPECT_GT(examples_with(10'000'000), 0);
}

TEST(Budget, ALargerRoundNeverGetsMoreForEachEvent) {
  for (const std::uint64_t size : {std::uint64_t{1000}, std::uint64_t{100'000'000}}) {
    for (std::size_t events = 4; events < 1'000'000; events *= 2) {
      SCOPED_TRACE(events);
      const Budget small = Budget::for_round({.events = events, .interactions = size, .users = size});
      const Budget large = Budget::for_round({.events = 2 * events, .interactions = size, .users = size});
      EXPECT_LE(examples_within(large), 2 * examples_within(small));
      EXPECT_LE(idle_lists_per_event(2 * events), idle_lists_per_event(events));
      EXPECT_GT(idle_lists_per_event(events), 0);
      EXPECT_LE(large.neighbor_work, 2 * small.neighbor_work);
      EXPECT_LE(large.changed_part, small.changed_part);
      // Or what the events leave to be done would pile up.
      EXPECT_GT(std::min({small.expired_cells, small.released_items, small.waiting_lists}), events);
    }
  }
}

TEST(Budget, ALiveRoundLearnsFromEveryClickOnAList) {
  TestEngine engine(SettingValues{{"ncf.model", "off"}});
  std::vector<Event> events = events_from("a x view 1; a y view 2; b x view 3; b y view 4");
  engine.apply(events);
  // Choices are by now sampled at long intervals.
  engine.apply(std::vector<Event>(50'000, events.back()));
  for (const bool clicks : {false, true}) {
    events.clear();
    for (int user = 0; user < 20; ++user) {
      Event event{.user = std::to_string(user), .item = "x", .time = (10 + user) * kSecond, .scenario = "home"};
      if (clicks) {
        event.type = "click";
        events.push_back(event);
        continue;
      }
      event.action = Action::kImpression;
      events.push_back(event);
      event.item = "y";
      events.push_back(event);
    }
    engine.apply(events);
  }
  EXPECT_EQ(engine->reader().recommender().click_ranker().steps(), 20U);
}

TEST(Budget, ImpressionsDoNotAgeTheRanker) {
  std::vector<Event> choices = random_events(3, 200, 20, 30);
  std::erase_if(choices, [](const Event& event) { return event.action != Action::kInteract; });
  const auto steps_after = [&](std::uint64_t other_records, std::size_t impressions_per_choice) {
    TestEngine engine(SettingValues{{"ncf.model", "off"}});
    engine->apply({{}, other_records}, engine.output);
    engine.reopen();
    std::vector<Event> events;
    for (const Event& choice : choices) {
      events.insert(events.end(), impressions_per_choice,
                    {.action = Action::kImpression,
                     .user = "other",
                     .item = choice.item,
                     .time = choice.time,
                     .scenario = "home"});
      events.push_back(choice);
    }
    engine.apply(events);
    return engine->reader().recommender().ranker().steps();
  };
  const std::uint64_t steps = steps_after(0, 0);
  EXPECT_GT(steps, 20U);
  EXPECT_EQ(steps_after(10'000'000, 3), steps);
}

}  // namespace
}  // namespace freshet::testing
