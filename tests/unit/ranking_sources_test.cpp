#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/base/rough.h"
#include "engine/ranking/evidence.h"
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
    const List list = engine->reader().list({ListKind::kTrending, "all"});
    ASSERT_EQ(list.entries.size(), 5U);
    for (const ListEntry& entry : list.entries) {
      const double best = std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->second;
      EXPECT_NEAR(entry.score, best, 1e-6 * best + 1e-12);
      EXPECT_NEAR(votes.extract(std::string(entry.id)).mapped(), best, 1e-6 * best + 1e-12);
    }
  }
}

TEST(Trending, PicksTheHalfLifeThatPredictsNewUsers) {
  TestEngine engine({{"recommend.model", "trending"}, {"ncf.model", "off"}});
  for (int user = 0; user < 1000; ++user) {
    engine.apply(events_from("u" + std::to_string(user) + " story" + std::to_string(user / (user < 500 ? 50 : 10)) +
                             " view " + std::to_string(600 * user)));
  }
  EXPECT_EQ(engine.published(ListKind::kTrending, "all").at(0), "story99");
}

std::map<std::pair<ItemId, ItemId>, int> true_transition_weights(const Cells& cells) {
  std::map<std::pair<ItemId, ItemId>, int> weights;
  cells.for_each_user([&](UserId, const User& user) {
    const std::span<const Cell> recent = user.history.recent();
    for (std::size_t from = 0; from < recent.size(); ++from) {
      for (std::size_t to = from + 1; to < recent.size(); ++to) {
        const TransitionCounts::Weights pair = TransitionCounts::weights(recent[from], recent[to], to - from);
        if (pair.after > 0) weights[{recent[from].id, recent[to].id}] += pair.after;
        if (pair.before > 0) weights[{recent[to].id, recent[from].id}] += pair.before;
      }
    }
  });
  return weights;
}

TEST(TransitionCounts, AreExactWhileThereIsRoomAndNeverOverstatedBeyondIt) {
  for (const std::size_t items : {TransitionCounts::kLeastRoom, TransitionCounts::kMostRoom * 3}) {
    TestEngine engine({{"neighbors.max_history", "25"}, {"ncf.model", "off"}, {"recommend.model", "trending"}});
    const std::vector<Event> events = random_events(items, 8000, 200, items);
    for (auto next = events.begin(); next != events.end(); next += 500) engine.apply({next, next + 500});
    const Reader reader = engine->reader();
    const View& view = reader.view();
    auto expected = true_transition_weights(view.cells);
    decltype(expected) kept;
    for (ItemId item = 0; item < view.cells.catalog().size(); ++item) {
      ASSERT_TRUE(
          std::ranges::is_partitioned(view.transitions->of(item), [](const auto& entry) { return entry.users >= 2; }));
      for (const TransitionCounts::Entry& entry : view.transitions->of(item)) {
        if (entry.after > 0) kept[{item, entry.item}] = entry.after;
      }
    }
    EXPECT_EQ(kept == expected, items == TransitionCounts::kLeastRoom);
    for (const auto& [pair, weight] : kept) ASSERT_LE(weight, expected[pair]);
  }
}

TEST(Shortlist, HoldsTheBestThroughManyScoresAtOnce) {
  using Entry = DecayedCounts::Entry;
  const auto better = [](const Entry& left, const Entry& right) {
    return std::pair(right.score, left.id) < std::pair(left.score, right.id);
  };
  Random random{1};
  std::vector<double> scores(60);
  Shortlist<Entry> list;
  for (int round = 0; round < 3000; ++round) {
    std::vector<Entry> rescored, best;
    std::vector<bool> is_rescored(scores.size());
    const std::uint32_t one_in = 1 + random.below(30);
    for (ItemId id = 0; id < scores.size(); ++id) {
      is_rescored[id] = random.below(one_in) == 0;
      if (is_rescored[id]) rescored.push_back({id, scores[id] = random.below(8)});
      if (scores[id] > 0) best.push_back({id, scores[id]});
    }
    list.update_scores(
        rescored, [&](const Entry& entry) { return bool{is_rescored[entry.id]}; }, 12, better);
    std::ranges::sort(best, better);
    ASSERT_TRUE(list.complete() ? list.entries.size() == best.size() : list.entries.size() <= best.size());
    best.resize(std::min<std::size_t>(best.size(), 12));
    ASSERT_TRUE(std::ranges::equal(list.entries, std::span(best).first(list.entries.size()))) << round;
    if (!list.has_best(6)) list.fill(best, 12);
  }
}

TEST(RoughTop, FindsTheGreatestAndNoneThatIsMuchSmaller) {
  Random random{1};
  RoughTop top;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<float> values(random.below(200));
    for (float& value : values) value = random.below(4) == 0 ? 0 : std::exp2(-20 * static_cast<float>(random.unit()));
    const std::size_t count = 1 + random.below(60);
    const auto found = top.find(values.size(), count, [&](std::size_t at) { return values[at]; });
    std::vector<float> sorted = values;
    std::ranges::sort(sorted, std::greater{});
    const float cutoff = count <= sorted.size() ? sorted[count - 1] : 0;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const bool is_found = std::ranges::binary_search(found, at);
      if (values[at] > 0 && values[at] >= cutoff) {
        ASSERT_TRUE(is_found);
      } else if (values[at] == 0 || values[at] < cutoff / 1.07F) {
        ASSERT_FALSE(is_found);
      }
    }
  }
}

// For each item, how much each of the seeds speaks for it, strongest first.
using Pulls = std::map<ItemId, std::multimap<float, ItemId, std::greater<>>>;

void expect_explanations(Evidence& evidence, const Pulls& pulls, Reason reason) {
  std::vector<Pick> picks;
  for (const auto& [item, seeds] : pulls) picks.push_back({item, 1, reason});
  evidence.explain(picks);
  for (const Pick& pick : picks) {
    const auto& seeds = pulls.at(pick.item);
    auto expected = seeds.begin();
    for (const ItemId seed : pick.because) {
      ASSERT_EQ(seed == kNoId, expected == seeds.end());
      if (seed == kNoId) break;
      const auto named = std::ranges::find(seeds, seed, [](const auto& pull) { return pull.second; });
      ASSERT_NE(named, seeds.end());
      EXPECT_NEAR(named->first, (expected++)->first, 1e-5);
    }
  }
}

TEST(SeedLinks, EqualPlainSumsOverTheSeedsAndNameTheStrongest) {
  TestEngine engine(SettingValues{{"ncf.model", "off"}});
  engine.apply(random_events(7, 3000, 60, TransitionCounts::kLeastRoom));
  const Reader reader = engine->reader();
  const View& view = reader.view();
  const Eligibility eligibility(view.cells, view.settings.recommend);
  Evidence evidence(view, eligibility);
  std::size_t compared = 0;
  view.cells.for_each_user([&](UserId id, const User& user) {
    evidence.reset(Subject::of(id, user.history), {});
    const SeedLinks& seed_links = evidence.links();
    Pulls similar, after;
    std::map<ItemId, int> link_users;
    for (int age = 0; const Cell& seed : evidence.seeds()) {
      const double strength = seed.rated() ? 1 : std::pow(seed.value / 100.0, 0.3);
      for (const Neighbor& other : seed_links.neighbors_of(age))
        similar[other.id].emplace((std::pow(0.7, age) + std::pow(0.95, age)) * strength * other.score, seed.id);
      const auto links = seed_links.transitions_of(age);
      EXPECT_EQ(links.data(), view.transitions->of(seed.id).data());
      double total = 400;
      for (const TransitionCounts::Entry& other : links) total += other.after;
      for (const TransitionCounts::Entry& other : links) {
        link_users[other.item] += other.users;
        if (other.after > 0) after[other.item].emplace(std::pow(0.8, age) * strength * other.after / total, seed.id);
      }
      ++age;
    }
    std::erase_if(after, [&](const auto& pulled) { return link_users[pulled.first] < 2; });
    const auto sum = [](const Pulls& pulls, ItemId item) {
      float total = 0;
      if (!pulls.contains(item)) return total;
      for (const auto& pull : pulls.at(item)) total += pull.first;
      return total;
    };
    for (ItemId item = 0; item < view.cells.catalog().size(); ++item) {
      const auto& sums = seed_links.of<NeighborSums>(item);
      EXPECT_NEAR(sums[NeighborSums::kSimilarNow] + sums[NeighborSums::kSimilarLately], sum(similar, item), 1e-4);
      EXPECT_NEAR(seed_links.of<TransitionSums>(item)[TransitionSums::kAfterRecent], sum(after, item), 1e-5);
    }
    expect_explanations(evidence, similar, Reason::kSimilar);
    expect_explanations(evidence, after, Reason::kChosenAfter);
    compared += std::min(similar.size(), after.size());
  });
  EXPECT_GT(compared, 200U);
}

}  // namespace
}  // namespace freshet::testing
