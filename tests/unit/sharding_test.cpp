// Several engines in one process, with ownership in the test's hands.
#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "engine/publishing/ownership.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// The output topic, which takes only the lists of the shards that the writer owns.
struct FencedTopic final : ListSink {
  void publish(std::span<const List> lists) override {
    for (const List& list : lists) {
      EXPECT_TRUE(writer->owns(list.kind, list.id)) << name_of(list.kind) << ":" << list.id;
      keys.insert({list.kind, list.id});
    }
    last.publish(lists);
  }

  const Ownership* writer = nullptr;
  std::set<ListKey> keys;
  LastLists last;
};

class EngineCluster {
 public:
  EngineCluster(const SettingValues& values, std::size_t instances, Shard shards) {
    while (engines.size() < instances) {
      owners.push_back({shards, {}});
      engines.emplace_back(values)->own(owners.back());
    }
  }

  FencedTopic& topic_for(std::size_t instance) {
    topic.writer = &owners[instance];
    return topic;
  }
  // Without an heir, the shard has no owner.
  void move(Shard shard, std::optional<std::size_t> heir) {
    for (std::size_t at = 0; at < engines.size(); ++at) {
      if (owners[at].owned.erase(shard) > 0) engines[at]->own(owners[at]);
    }
    if (!heir) return;
    owners[*heir].owned.insert(shard);
    engines[*heir]->own(owners[*heir]);
    std::vector<ListKey> inherited;
    std::ranges::copy_if(topic.keys, std::back_inserter(inherited),
                         [&](const ListKey& key) { return owners[*heir].shard_of(key.kind, key.id) == shard; });
    engines[*heir]->republish(inherited, topic_for(*heir));
  }
  void apply(const std::vector<Event>& events) {
    for (std::size_t at = 0; at < engines.size(); ++at) engines[at]->apply({events, events.size()}, topic_for(at));
  }
  void sweep(std::size_t at) {
    engines[at]->begin_sweep();
    while (engines[at]->sweep_step(topic_for(at))) {
    }
  }
  void settle() {
    for (std::size_t at = 0; at < engines.size(); ++at) engines[at]->settle(topic_for(at));
  }

  std::deque<TestEngine> engines;
  std::deque<Ownership> owners;
  FencedTopic topic;
};

std::vector<std::pair<std::string, float>> scored_offers(TestEngine& engine, const std::string& user) {
  std::vector<std::pair<std::string, float>> found;
  for (const ListEntry& entry : engine->reader().list({ListKind::kRecommendations, user}).entries)
    found.emplace_back(entry.id, entry.score);
  return found;
}

TEST(Sharding, TheShardOfANameNeverChanges) {
  const Ownership layout{4, {}};
  std::vector<Shard> shards;
  for (const char* name : {"", "ann", "m7", "007", "7", "ü"}) shards.push_back(layout.shard_of(name));
  EXPECT_THAT(shards, ElementsAre(0, 0, 2, 1, 2, 1));
  std::array<int, 4> sizes{};
  for (int number = 0; number < 4000; ++number) ++sizes[layout.shard_of(std::to_string(number))];
  EXPECT_GT(std::ranges::min(sizes), 900);
}

TEST(Sharding, ListsAreExactWhileShardsMove) {
  const std::array similarities = {"cosine", "jaccard", "msd", "pearson", "cosine_corated"};
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    SettingValues values = {{"neighbors.similarity", similarities[seed % similarities.size()]},
                            {"neighbors.k", seed % 2 == 0 ? "3" : "20"},
                            {"neighbors.min_support", "1"},
                            {"neighbors.max_history", seed % 3 == 0 ? "6" : "0"},
                            {"publish.kinds", "item_neighbors,user_neighbors,recommendations,trending"}};
    // The learned models take most of the time, and have no part in the neighbours, so each similarity has them once.
    if (seed >= similarities.size())
      values.insert({{"recommend.model", "item_knn"}, {"recommend.sources", "none"}, {"ncf.model", "off"}});
    const std::vector<Event> events = random_events(seed, 900, 70, 50);
    std::mt19937_64 random(seed);
    EngineCluster cluster(values, 3, 4);
    for (Shard shard = 0; shard < 4; ++shard) cluster.move(shard, shard % 3);
    for (std::size_t first = 0; first < events.size();) {
      const std::size_t end = std::min(events.size(), first + 1 + random() % 12);
      cluster.apply({events.begin() + first, events.begin() + end});
      first = end;
      if (random() % 3 == 0) cluster.sweep(random() % 3);
      // The last part has no move, or the recomputation that comes with one could hide a lost offer.
      if (first < 600 && random() % 10 == 0) {
        const Shard shard = random() % 4;
        cluster.move(shard, std::nullopt);
        cluster.apply({events.begin() + first, events.begin() + first + 20});
        first += 20;
        cluster.move(shard, random() % 3);
      }
    }
    cluster.settle();

    const PlainModel model(EngineSettings::from(values), events);
    for (const ListKind kind : {ListKind::kItemNeighbors, ListKind::kUserNeighbors})
      EXPECT_EQ(model.difference(kind, cluster.topic.last.lists[kind]), "");
    auto& lists = cluster.topic.last.lists;
    EXPECT_THAT(model.recommendation_faults(lists[ListKind::kRecommendations], lists[ListKind::kTrending]), IsEmpty());
    EXPECT_THAT(cluster.topic.last.transcript, ::testing::Not(::testing::HasSubstr(R"("id":"")")));
    // A shard's state serves on its own too.
    for (TestEngine& engine : cluster.engines) {
      EXPECT_TRUE(engine->settled());
      engine.reopen();
      EXPECT_THAT(engine->verify(), IsEmpty());
    }
  }
}

TEST(Sharding, ListsAreExactAfterABacklog) {
  const SettingValues values = {{"neighbors.k", "5"}, {"ncf.model", "off"}};
  const std::vector<Event> events = random_events(1, 6000, 300, 600);
  EngineCluster cluster(values, 2, 2);
  for (Shard shard = 0; shard < 2; ++shard) cluster.move(shard, shard);
  for (auto next = events.begin(); next != events.end(); next += 1500) {
    cluster.apply({next, next + 1500});
    if (next == events.begin() + 1500) cluster.sweep(0);
  }
  for (std::size_t at = 0; at < 2; ++at) {
    while (!cluster.engines[at]->settled()) cluster.sweep(at);
  }
  const PlainModel model(EngineSettings::from(values), events);
  EXPECT_EQ(model.difference(ListKind::kItemNeighbors, cluster.topic.last.lists[ListKind::kItemNeighbors]), "");
}

TEST(Sharding, EveryInstanceRecommendsAndPublishesAsASingleEngineWould) {
  for (const char* model : {"blend", "ncf", "item_knn", "user_knn"}) {
    SCOPED_TRACE(model);
    const SettingValues values = {{"recommend.model", model}};
    const std::vector<Event> events = random_events(5, 300, 30, 40);
    TestEngine alone(values);
    EngineCluster cluster(values, 3, 2);  // The third is a standby.
    for (Shard shard = 0; shard < 2; ++shard) cluster.move(shard, shard);
    cluster.settle();
    alone->settle(alone.output);
    for (auto next = events.begin(); next != events.end(); next += 50) {
      alone.apply({next, next + 50});
      cluster.apply({next, next + 50});
    }
    std::size_t offers = 0;
    for (const Event& event : std::span(events).last(20)) {
      const auto expected = scored_offers(alone, event.user);
      for (TestEngine& engine : cluster.engines) EXPECT_EQ(scored_offers(engine, event.user), expected);
      EXPECT_TRUE(expected.empty() || cluster.topic.keys.contains({ListKind::kRecommendations, event.user}));
      offers += expected.size();
    }
    EXPECT_GT(offers, 20);
  }
}

}  // namespace
}  // namespace freshet::testing
