#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/models/view.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

template <std::size_t kCount>
std::string one_of(Random& random, const char* const (&choices)[kCount]) {
  return choices[random.below(kCount)];
}

SettingValues random_shape(Random& random) {
  return {{"neighbors.similarity", one_of(random, {"cosine", "jaccard", "msd", "pearson", "cosine_corated"})},
          {"neighbors.k", one_of(random, {"1", "3", "30"})},
          {"neighbors.min_support", one_of(random, {"1", "2"})},
          {"neighbors.shrink", one_of(random, {"0", "10"})},
          {"neighbors.max_history", one_of(random, {"0", "3", "8"})}};
}

SettingValues random_settings(Random& random) {
  SettingValues values = random_shape(random);
  values["window"] = one_of(random, {"none", "10h"});
  values["publish.kinds"] = "item_neighbors,user_neighbors,recommendations,trending,embedding_neighbors";
  values["publish.neighbors"] = one_of(random, {"paced", "every_round"});
  values["recommend.model"] = one_of(random, {"blend", "blend", "item_knn", "user_knn", "ncf", "trending"});
  values["recommend.k"] = "4";
  return values;
}

void expect_exact_neighbors(TestEngine& engine, const PlainModel& model) {
  for (ListKind kind : {ListKind::kItemNeighbors, ListKind::kUserNeighbors}) {
    ASSERT_EQ(model.difference(kind, engine.output.lists[kind]), "") << name_of(kind);
  }
}

void expect_only_eligible_items(TestEngine& engine, const PlainModel& model) {
  auto& lists = engine.output.lists;
  ASSERT_EQ(model.recommendation_faults(lists[ListKind::kRecommendations], lists[ListKind::kTrending]),
            std::vector<std::string>());
  for (const auto& [id, entries] : lists[ListKind::kEmbeddingNeighbors]) {
    for (const PlainNeighbor& entry : entries) ASSERT_TRUE(model.eligible(entry.id)) << id << " holds " << entry.id;
  }
}

TEST(EngineProperty, EqualsThePlainModelThroughDeletesBatchesAndReopenings) {
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{seed};
    EngineOptions options;
    if (seed % 3 == 0) options.cache_bytes = 2000;
    TestEngine engine(random_settings(random), options);
    const std::vector<Event> events = random_events(seed, 600, 20, 30);
    for (auto next = events.begin(); next != events.end();) {
      const auto end =
          next + std::min<std::ptrdiff_t>(events.end() - next, 1 + random.below(random.below(3) == 0 ? 100 : 4));
      engine.apply({next, end});
      next = end;
      const std::uint32_t roll = random.below(40);
      if (roll < 3) engine.reopen();
      if (roll == 3) engine.reopen(random_shape(random));
      if (roll == 4) engine->begin_sweep();
      if (roll < 15) engine->sweep_step(engine.output);
      if (roll % 4 == 1) engine->warm_up();
      if (roll % 4 == 2) engine->complete_indexes();
      if (roll != 15 && next != events.end()) continue;
      if (engine.values["publish.neighbors"] == "paced" || next == events.end()) engine->settle(engine.output);
      const PlainModel model(engine->settings(), {events.begin(), next});
      ASSERT_NO_FATAL_FAILURE(expect_exact_neighbors(engine, model));
      if (engine->settled()) {
        ASSERT_NO_FATAL_FAILURE(expect_only_eligible_items(engine, model));
      }
    }
    ASSERT_TRUE(engine->settled());
    ASSERT_EQ(engine->verify(), std::vector<std::string>());
  }
}

// Ever new users and items in a short window, so that every number is given out many times.
std::vector<Event> turning_over(std::vector<Event> events) {
  for (std::size_t at = 0; at < events.size(); ++at) {
    if (!events[at].user.empty()) events[at].user += "." + std::to_string((at + events[at].user.back() * 7) / 90);
    if (!events[at].item.empty()) events[at].item += "." + std::to_string((at + events[at].item.back() * 11) / 120);
    events[at].time = 20'000 * kDay + static_cast<Time>(at - at % 7 * (at % 5)) * 4 * kMinute;
  }
  return events;
}

TEST(EngineProperty, StaysExactAndSmallWhileNumbersAreReused) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{seed};
    SettingValues values = random_settings(random);
    values["window"] = "6h";
    TestEngine engine(values, {.cache_bytes = seed % 2 == 0 ? std::optional<std::size_t>(2000) : std::nullopt});
    const std::vector<Event> events = turning_over(random_events(seed, 1500, 10, 12));
    for (auto next = events.begin(); next != events.end();) {
      engine.apply({next, next + 10});
      next += 10;
      if (random.below(20) == 0) engine.reopen();
      if (random.below(15) != 0 && next != events.end()) continue;
      engine->settle(engine.output);
      const PlainModel model(engine->settings(), {events.begin(), next});
      ASSERT_NO_FATAL_FAILURE(expect_exact_neighbors(engine, model));
      ASSERT_NO_FATAL_FAILURE(expect_only_eligible_items(engine, model));
    }
    EXPECT_EQ(engine->verify(), std::vector<std::string>());
    EXPECT_LT(engine->reader().view().cells.catalog().size(), 50U);
    EXPECT_LT(engine->reader().view().cells.user_count(), 50U);
  }
}

TEST(EngineProperty, StrayRatingsCountAsTheBoundForAsLongAsTheyAreFew) {
  std::set<double> greatest_values;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{seed};
    SettingValues values = random_shape(random);
    values["publish.kinds"] = "item_neighbors,user_neighbors";
    TestEngine engine(values);
    std::vector<Event> events = random_events(seed, 1200, 25, 30);
    for (Event& event : events) {
      if (event.rating && random.below(80) == 0) event.rating = std::array{1100, -5000, 50'000}[random.below(3)];
    }
    for (auto next = events.begin(); next != events.end();) {
      engine.apply({next, next + 60});
      next += 60;
      if (random.below(4) == 0) engine.reopen(random.below(2) == 0 ? random_shape(random) : SettingValues());
      engine->settle(engine.output);
      const PlainModel model(engine->settings(), {events.begin(), next});
      ASSERT_NO_FATAL_FAILURE(expect_exact_neighbors(engine, model));
      for (const auto& [user, cells] : model.cells) {
        for (const auto& [item, cell] : cells) greatest_values.insert(std::abs(cell.value));
      }
    }
    ASSERT_EQ(engine->verify(), std::vector<std::string>());
  }
  for (const double value : {10, 100, 500}) EXPECT_TRUE(greatest_values.contains(value)) << value;
}

TEST(EngineProperty, WritesTheSameBytesWhateverTheCacheTheThreadsAndTheRestarts) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random{seed};
    const SettingValues values = random_settings(random);
    TestEngine ample(values), cramped(values, {.cache_bytes = 3000}, 3);
    const std::vector<Event> events = random_events(seed, 2000, 80, 120);
    for (auto next = events.begin(); next != events.end(); next += 50) {
      for (TestEngine* engine : {&ample, &cramped}) engine->apply({next, next + 50});
      if (random.below(5) == 0) cramped.reopen();
    }
    for (TestEngine* engine : {&ample, &cramped}) (*engine)->settle(engine->output);
    EXPECT_GT(cramped.store.stagings, 100U);
    EXPECT_EQ(ample.store.stagings, 0U);
    ASSERT_TRUE(ample.output.transcript == cramped.output.transcript);
  }
}

TEST(EngineProperty, ThreadsThatLoadUsersAheadChangeNoByte) {
  TestEngine ample, cramped({}, {.cache_bytes = 30'000}, 3);
  const std::vector<Event> events = random_events(9, 5200, 600, 120);
  for (TestEngine* engine : {&ample, &cramped}) {
    (*engine)->apply({.records = 500'000}, engine->output);
    engine->apply({events.begin(), events.begin() + 2600});
    engine->apply({events.begin() + 2600, events.end()});
  }
  EXPECT_GT(cramped.store.stagings, 1000U);
  EXPECT_TRUE(ample.output.transcript == cramped.output.transcript);
}

TEST(EngineProperty, ManyTiesGoByTheWholeName) {
  for (const std::string prefix : {"", "é", "a-long-prefix-"}) {
    std::vector<Event> events = random_events(3, 900, 6, 300);
    for (Event& event : events) {
      if (!event.item.empty() && event.item.back() % 2 == 0) event.item.insert(0, prefix);
    }
    TestEngine engine(SettingValues{{"neighbors.similarity", "jaccard"},
                                    {"neighbors.min_support", "1"},
                                    {"publish.kinds", "item_neighbors,user_neighbors"}});
    engine.apply({events.begin(), events.begin() + 700});
    engine.stream({events.begin() + 700, events.end()});
    expect_exact_neighbors(engine, PlainModel(engine->settings(), events));
  }
}

TEST(EngineProperty, SweepsAloneSettleTheEngine) {
  Random random{7};
  TestEngine engine(random_settings(random));
  engine.reopen({{"publish.neighbors", "paced"}});
  const std::vector<Event> events = random_events(7, 1500, 60, 90);
  engine.apply(events);
  ASSERT_FALSE(engine->settled());
  for (int sweep = 0; sweep < 3; ++sweep) {
    for (engine->begin_sweep(); engine->sweep_step(engine.output);) {
    }
  }
  ASSERT_TRUE(engine->settled());
  expect_exact_neighbors(engine, PlainModel(engine->settings(), events));
}

TEST(EngineProperty, QueriesAnswerFromTheCellsWhileTheirListsAreOff) {
  const std::vector<Event> events = random_events(3, 800, 25, 40);
  TestEngine engine({{"publish.kinds", "trending"}, {"neighbors.max_history", "6"}});
  engine.apply(events);
  const PlainModel model(engine->settings(), events);
  for (ListKind kind : {ListKind::kItemNeighbors, ListKind::kUserNeighbors}) {
    LastLists asked, dumped;
    for (const auto& expected : model.neighbors(kind))
      asked.publish(std::vector{engine->reader().list({kind, expected.first})});
    engine->reader().for_each_list(kind, [&](const List& list) { dumped.publish({&list, 1}); });
    EXPECT_GT(asked.lists[kind].size(), 5U);
    EXPECT_EQ(model.difference(kind, asked.lists[kind]), "");
    EXPECT_EQ(asked.transcript, dumped.transcript);
  }
}

TEST(EngineProperty, SumsStayExactWhenTheyOutgrowThirtyTwoBits) {
  for (const char* similarity : {"cosine", "msd", "pearson", "cosine_corated"}) {
    TestEngine engine({{"neighbors.similarity", similarity}, {"publish.neighbors", "every_round"}});
    Random random{5};
    std::vector<Event> events;
    for (const std::uint32_t most : {500U, 9000U, 100'000U}) {
      for (int count = 0; count < 150; ++count) {
        events.push_back({.user = std::to_string(random.below(60)),
                          .item = std::to_string(random.below(5)),
                          .rating = static_cast<Hundredths>(most - random.below(most + most / 2))});
        engine.apply({events.back()});
      }
      const PlainModel model(engine->settings(), events);
      ASSERT_EQ(model.difference(ListKind::kItemNeighbors, engine.output.lists[ListKind::kItemNeighbors]), "")
          << similarity;
    }
  }
}

}  // namespace
}  // namespace freshet::testing
