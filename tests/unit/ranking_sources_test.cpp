#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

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
using Pulls = std::map<ItemId, std::multimap<double, ItemId, std::greater<>>>;

// Finds out what a seed weighs by how the sums change when it is added, so the tests need not know the tuned weights.
class SeedScale {
 public:
  SeedScale(const View& view, Reason reason)
      : links_(view), transitions_(view), reason_(reason), items_(view.cells.catalog().size()) {}

  // The strength of the seed's link to each item of the catalogue. Call it after `weigh_oldest`.
  std::vector<double> strengths_of(std::size_t age) const {
    std::vector<double> strengths(items_);
    if (reason_ == Reason::kSimilar) {
      for (const Neighbor& link : links_.neighbors_of(age)) strengths[link.id] = link.score;
    } else {
      for (const TransitionCounts::Entry& link : links_.transitions_of(age)) strengths[link.item] = link.after;
    }
    return strengths;
  }

  // Expects the last seed to add its own links, all with one weight, and nothing else. Without links, it has no weight.
  std::optional<double> weigh_oldest(std::span<const Cell> seeds) {
    const std::vector<double> without = sums_over(seeds.first(seeds.size() - 1)), with = sums_over(seeds);
    const std::vector<double> strengths = strengths_of(seeds.size() - 1);
    const auto total = [](const std::vector<double>& all) { return std::accumulate(all.begin(), all.end(), 0.0); };
    if (total(strengths) == 0) {
      EXPECT_EQ(with, without);
      return std::nullopt;
    }
    const double weight = (total(with) - total(without)) / total(strengths);
    EXPECT_GT(weight, 0);
    for (std::size_t item = 0; item < items_; ++item)
      EXPECT_NEAR(with[item] - without[item], weight * strengths[item], 2e-5);
    return weight;
  }

  void expect_explanations(std::span<const Cell> seeds, const Pulls& pulls) {
    std::vector<Pick> picks;
    for (const auto& [item, pulling] : pulls) picks.push_back({item, 1, reason_});
    sums_over(seeds);
    Explanation explanation;
    explanation.reset(seeds, picks);
    links_.add_to(explanation);
    transitions_.add_to(explanation);
    explanation.finish();
    for (const Pick& pick : picks) {
      const auto& pulling = pulls.at(pick.item);
      auto expected = pulling.begin();
      for (const ItemId seed : pick.because) {
        ASSERT_EQ(seed == kNoId, expected == pulling.end());
        if (seed == kNoId) break;
        const auto named = std::ranges::find(pulling, seed, [](const auto& pull) { return pull.second; });
        ASSERT_NE(named, pulling.end());
        EXPECT_NEAR(named->first / expected->first, 1, 1e-3);
        ++expected;
      }
    }
  }

 private:
  // All links are followed, so that a seed's links do not depend on how many seeds there are.
  std::vector<double> sums_over(std::span<const Cell> seeds) {
    links_.expand(seeds, {.is_deep = true});
    std::vector<ItemId> all(items_);
    std::iota(all.begin(), all.end(), 0);
    transitions_.sum(seeds, all);
    std::vector<double> sums(items_);
    for (const ItemId item : all) {
      EXPECT_NEAR(links_.of<FollowerSums>(item)[FollowerSums::kAfterRecent],
                  transitions_.of(item)[TransitionSums::kAfterRecent], 1e-5);
      const auto& similar = links_.of<NeighborSums>(item);
      sums[item] = reason_ == Reason::kSimilar
                       ? double{similar[NeighborSums::kSimilarNow]} + similar[NeighborSums::kSimilarLately]
                       : transitions_.of(item)[TransitionSums::kAfterRecent];
    }
    return sums;
  }

  SeedLinks links_;
  CandidateTransitions transitions_;
  Reason reason_;
  std::size_t items_;
};

void for_each_users_evidence(TestEngine& engine, const std::function<void(Evidence&)>& visit) {
  const Reader reader = engine->reader();
  const View& view = reader.view();
  const Eligibility eligibility(view.cells, view.settings.recommend);
  Evidence evidence(view, eligibility);
  view.cells.for_each_user([&](UserId id, const User& user) {
    evidence.reset(Subject::of(id, user.history), {});
    visit(evidence);
  });
}

TEST(SeedLinks, AddUpTheSeedsLinksWithLessWeightForOlderSeedsAndNameTheStrongest) {
  TestEngine engine({{"ncf.model", "off"}, {"neighbors.min_support", "1"}});
  // Each event adds a cell at the end of a history, so every link keeps all its users and none is withheld.
  Random random{7};
  std::set<std::pair<std::uint32_t, std::uint32_t>> cells;
  std::vector<Event> events;
  while (events.size() < 700) {
    const std::uint32_t user = random.below(60), item = random.below(TransitionCounts::kLeastRoom);
    if (!cells.emplace(user, item).second) continue;
    events.push_back({.user = std::to_string(user),
                      .item = std::to_string(item),
                      .type = random.below(3) == 0 ? "cart" : "view",
                      .time = std::ssize(events) * kMinute});
  }
  engine.apply(events);
  for (const Reason reason : {Reason::kSimilar, Reason::kChosenAfter}) {
    std::size_t compared = 0;
    for_each_users_evidence(engine, [&](const Evidence& evidence) {
      SeedScale scale(evidence.view, reason);
      const std::span<const Cell> seeds = evidence.seeds();
      Pulls pulls;
      double share_of_newer = HUGE_VAL;
      for (std::size_t age = 0; age < seeds.size(); ++age) {
        const std::optional<double> as_newest = scale.weigh_oldest(seeds.subspan(age, 1));
        const std::optional<double> weight = scale.weigh_oldest(seeds.first(age + 1));
        ASSERT_EQ(weight.has_value(), as_newest.has_value());
        if (!weight || !as_newest) continue;
        const double share = *weight / *as_newest;
        EXPECT_LT(share, 0.999 * share_of_newer);
        share_of_newer = share;
        for (ItemId item = 0; const double strength : scale.strengths_of(age)) {
          if (strength > 0) pulls[item].emplace(*weight * strength, seeds[age].id);
          ++item;
        }
      }
      scale.expect_explanations(seeds, pulls);
      compared += pulls.size();
    });
    EXPECT_GT(compared, 200U);
  }
}

TEST(SeedLinks, AHeavierEventCountsForMoreButNotInProportion) {
  TestEngine engine(SettingValues{{"ncf.model", "off"}});
  engine.stream(events_from("a x view 1; a y view 2; b x view 3; b y view 4; viewer x view 5; buyer x purchase 6"));
  for (const Reason reason : {Reason::kSimilar, Reason::kChosenAfter}) {
    // By the value of a cell on x, which is the only seed of two of the users.
    std::map<double, double> weights;
    for_each_users_evidence(engine, [&](const Evidence& evidence) {
      const std::span<const Cell> seeds = evidence.seeds();
      if (seeds.size() == 1) weights[seeds[0].value] = SeedScale(evidence.view, reason).weigh_oldest(seeds).value_or(0);
    });
    ASSERT_EQ(weights.size(), 2U);
    const auto view = *weights.begin(), purchase = *weights.rbegin();
    EXPECT_GT(purchase.second, 1.01 * view.second);
    EXPECT_LT(purchase.second / view.second, 0.99 * purchase.first / view.first);
  }
}

TEST(CandidateTransitions, SumUpEveryLinkOfTheSeedsThatEnoughUsersShare) {
  constexpr int kSupport = 3;
  TestEngine engine({{"ncf.model", "off"}, {"neighbors.min_support", std::to_string(kSupport)}});
  engine.apply(random_events(7, 2000, 60, 200));
  std::size_t counted = 0, withheld = 0;
  for_each_users_evidence(engine, [&](Evidence& evidence) {
    std::vector<ItemId> candidates;
    for (ItemId item = 0; item < evidence.view.cells.catalog().size(); item += 3) candidates.push_back(item);
    std::map<ItemId, int> users, links, after;
    for (const Cell& seed : evidence.seeds()) {
      for (const TransitionCounts::Entry& link : evidence.view.transitions->of(seed.id)) {
        users[link.item] += link.users;
        after[link.item] += link.after;
        ++links[link.item];
      }
    }
    const CandidateTransitions& transitions = evidence.transitions_to(candidates);
    for (const ItemId item : candidates) {
      const TransitionSums& sums = transitions.of(item);
      if (users[item] < kSupport) {
        EXPECT_TRUE(std::ranges::all_of(sums, [](float sum) { return sum == 0; }));
        withheld += static_cast<std::size_t>(users[item] > 0);
        continue;
      }
      EXPECT_EQ(sums[TransitionSums::kLinkUsers], users[item]);
      EXPECT_EQ(sums[TransitionSums::kLinks], links[item]);
      EXPECT_EQ(sums[TransitionSums::kLogAfterNow] > 0, after[item] > 0);
      ++counted;
    }
  });
  EXPECT_GT(std::min(counted, withheld), 50U);
}

TEST(SeedLinks, TransitionsCountOnlyIfTheirUsersAddUpToTheLeastSupport) {
  constexpr int kSupport = 3;
  TestEngine engine({{"ncf.model", "off"}, {"neighbors.min_support", std::to_string(kSupport)}});
  engine.apply(random_events(7, 1000, 60, 200));
  std::size_t counted = 0, withheld = 0;
  for_each_users_evidence(engine, [&](Evidence& evidence) {
    const SeedLinks& links = evidence.links();
    std::map<ItemId, int> users, after;
    for (std::size_t age = 0; age < evidence.seeds().size(); ++age) {
      EXPECT_EQ(links.transitions_of(age).data(), evidence.view.transitions->of(evidence.seeds()[age].id).data());
      for (const TransitionCounts::Entry& link : links.transitions_of(age)) {
        users[link.item] += link.users;
        after[link.item] += link.after;
      }
    }
    for (ItemId item = 0; item < evidence.view.cells.catalog().size(); ++item) {
      const auto& sums = links.of<FollowerSums>(item);
      if (users[item] >= kSupport) {
        EXPECT_EQ(sums[FollowerSums::kAfterRecent] > 0, after[item] > 0);
        ++counted;
      } else {
        EXPECT_TRUE(std::ranges::all_of(sums, [](float sum) { return sum == 0; }));
        withheld += static_cast<std::size_t>(users[item] > 0);
      }
    }
  });
  EXPECT_GT(std::min(counted, withheld), 50U);
}

}  // namespace
}  // namespace freshet::testing
