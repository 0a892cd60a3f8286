#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/parts.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

TEST(Trending, EqualsDecayedCountsOfTheLiveCellsInAnyOrderOfArrival) {
  for (const Time half_life : {kMinute, 3 * kHour}) {
    TestEngine engine(
        {{"trending.half_life", SettingTable::format_span(half_life)}, {"recommend.k", "5"}, {"ncf.model", "off"}});
    const std::vector<Event> events = random_events(half_life, 3000, 200, 400);
    for (auto next = events.begin(); next != events.end(); next += 10) engine.apply({next, next + 10});
    const PlainModel model(engine->settings(), events);
    std::map<std::string, double> votes;
    for (const auto& [user, cells] : model.cells) {
      for (const auto& [item, cell] : cells)
        votes[item] += std::exp2(static_cast<double>(cell.time - engine->stats().newest_time) / half_life);
    }
    std::erase_if(votes, [&](const auto& entry) { return !model.eligible(entry.first); });
    const List list = engine->list({ListKind::kTrending, "all"});
    ASSERT_EQ(list.entries.size(), 5U);
    for (const ListEntry& entry : list.entries) {
      const double best = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->second;
      EXPECT_NEAR(entry.score, best, 1e-6 * best + 1e-12);
      EXPECT_NEAR(votes.extract(std::string(entry.id)).mapped(), best, 1e-6 * best + 1e-12);
    }
  }
}

TEST(Trending, PicksTheSpeedThatPredictsNewUsers) {
  TestEngine engine({{"recommend.model", "trending"}, {"ncf.model", "off"}});
  for (int user = 0; user < 1000; ++user) {
    engine.apply(events_from("u" + std::to_string(user) + " story" + std::to_string(user / (user < 500 ? 50 : 10)) +
                             " view " + std::to_string(600 * user)));
  }
  EXPECT_EQ(engine.published(ListKind::kTrending, "all").at(0), "story99");
}

std::map<std::pair<ItemId, ItemId>, int> true_follower_weights(const Interactions& cells) {
  std::map<std::pair<ItemId, ItemId>, int> weights;
  cells.for_each_user([&](UserId, const User& user) {
    const std::span<const Cell> recent = user.history.recent();
    for (std::size_t from = 0; from < recent.size(); ++from) {
      for (std::size_t to = from + 1; to < recent.size(); ++to) {
        const Followers::Weights pair = Followers::weights(recent[from], recent[to], to - from);
        if (pair.after > 0) weights[{recent[from].id, recent[to].id}] += pair.after;
        if (pair.before > 0) weights[{recent[to].id, recent[from].id}] += pair.before;
      }
    }
  });
  return weights;
}

TEST(Followers, AreExactWhileThereIsRoomAndNeverOverstatedBeyondIt) {
  for (const std::size_t items : {Followers::kLeastRoom, Followers::kMostRoom * 3}) {
    TestEngine engine({{"neighbors.max_history", "25"}, {"ncf.model", "off"}, {"recommend.model", "trending"}});
    const std::vector<Event> events = random_events(items, 8000, 200, items);
    for (auto next = events.begin(); next != events.end(); next += 500) engine.apply({next, next + 500});
    auto expected = true_follower_weights(engine->parts().cells);
    decltype(expected) kept;
    for (ItemId item = 0; item < engine->parts().cells.catalog().size(); ++item) {
      for (const Followers::Entry& entry : engine->parts().followers->of(item)) {
        if (entry.after > 0) kept[{item, entry.item}] = entry.after;
      }
    }
    EXPECT_EQ(kept == expected, items == Followers::kLeastRoom);
    for (const auto& [pair, weight] : kept) ASSERT_LE(weight, expected[pair]);
  }
}

TEST(Ranker, LearnsARuleThatNoLinearModelCan) {
  MemoryStore store;
  Tables tables(store);
  Ranker ranker(tables, {});
  Random random{1};
  int right = 0;
  for (int lesson = 0; lesson < 3000; ++lesson) {
    // The choice is the candidate whose first feature has the same sign as the context.
    const float context = random.below(2) == 0 ? 1 : -1;
    FeatureTable candidates;
    candidates.reset(2);
    std::ranges::copy(std::array{1.0F, -1.0F}, candidates.add_column(0));
    candidates.shared()[1] = context;
    const std::size_t chosen = context > 0 ? 0 : 1;
    std::vector<float> scores;
    ranker.find_chances(candidates, scores);
    right += static_cast<int>(lesson >= 2000 && scores[chosen] > scores[1 - chosen]);
    ranker.learn(candidates, chosen);
  }
  EXPECT_EQ(right, 1000);
}

}  // namespace
}  // namespace freshet::testing
