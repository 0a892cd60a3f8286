#include "tests/unit/ncf/ncf_rig.h"

namespace freshet::testing {
namespace {

constexpr ItemId kIndexedItems = 2200;
constexpr UserId kIndexedUsers = 200;

SettingValues indexed(const char* index_from, const char* loss = "pointwise") {
  return {{"index_from", index_from}, {"loss", loss}, {"factors", "8"}, {"replay", "2"}, {"negatives", "2"}};
}

void fill_catalogue(NcfRig& rig) {
  Random random;
  std::vector<Example> log;
  for (ItemId n = 0; n < 2 * kIndexedItems; ++n) {
    log.push_back({random.below(kIndexedUsers / 10) * 10 + n % 10, n % kIndexedItems, 100});
  }
  rig.feed(log, 1000);
}

using Lists = std::vector<std::vector<ItemId>>;

Lists search_lists(NcfRig& rig, bool similar, std::size_t count, const Ncf::Accept& accept = any_item) {
  Lists lists(count);
  std::vector<ScoredItem> list;
  for (Id id = 0; id < count; ++id) {
    if (similar) {
      rig.ncf->similar_items(id, 10, rig.query, accept, list);
    } else {
      rig.ncf->load_user(id % kIndexedUsers, rig.query);
      rig.ncf->retrieve(rig.query, 10, accept, list);
    }
    for (const ScoredItem& found : list) lists[id].push_back(found.item);
  }
  return lists;
}

// Two of these pay for the whole graph.
void pay_for_half_a_graph(NcfRig& rig, bool similar) {
  search_lists(rig, similar, 2000);
  rig.ncf->prepare_retrieval();
}

double recall_of(const Lists& found, const Lists& exact) {
  double hits = 0, wanted = 0;
  for (std::size_t n = 0; n < exact.size(); ++n) {
    for (const ItemId item : exact[n]) hits += static_cast<double>(std::ranges::count(found[n], item));
    wanted += static_cast<double>(exact[n].size());
  }
  return hits / wanted;
}

TEST(NcfIndex, FindsNearlyWhatAScanFindsUnderEveryMetric) {
  for (const auto& [loss, similar] : {std::pair{"pointwise", false}, {"contrastive", false}, {"pointwise", true}}) {
    NcfRig rig(indexed("1000", loss));
    fill_catalogue(rig);
    const Lists exact = search_lists(rig, similar, 50);
    rig.ncf->prepare_retrieval();
    rig.tables.checkpoint();
    const std::size_t records = rig.store.committed.size();
    EXPECT_EQ(records, kIndexedItems + kIndexedUsers + 1) << "a few searches start no graph";
    pay_for_half_a_graph(rig, similar);
    pay_for_half_a_graph(rig, similar);
    std::size_t offered = 0;
    const Lists none = search_lists(rig, similar, 1, [&](ItemId) { return ++offered == 0; });
    EXPECT_GT(offered, kIndexedItems) << "the graph is asked first, and a scan makes up for it";
    EXPECT_TRUE(none[0].empty());
    EXPECT_GT(recall_of(search_lists(rig, similar, 50), exact), 0.95) << loss << similar;
  }
}

TEST(NcfIndex, SurvivesRestartsAndFollowsTheCatalogue) {
  NcfRig steady(indexed("1000")), restarted(indexed("1000"));
  for (NcfRig* rig : {&steady, &restarted}) {
    fill_catalogue(*rig);
    for (int half = 0; half < 2; ++half) {
      pay_for_half_a_graph(*rig, false);
      rig->tables.checkpoint();
      if (rig == &restarted) rig->open(indexed("1000"));
    }
  }
  const std::size_t without_graph = kIndexedItems + kIndexedUsers + 1;
  EXPECT_GT(steady.store.committed.size(), without_graph);
  EXPECT_TRUE(steady.store.committed == restarted.store.committed);
  const Lists before = search_lists(steady, false, 50);
  EXPECT_EQ(search_lists(restarted, false, 50), before);

  const ItemId removed = before[0][0];
  for (UserId user = 0; user < kIndexedUsers; ++user) restarted.cells.erase(user, removed);
  restarted.ncf->forget_item(removed);
  for (int times = 0; times < 20; ++times) restarted.feed_one(0, kIndexedItems, 500);
  const std::vector<ItemId> after = search_lists(restarted, false, 1)[0];
  EXPECT_EQ(std::ranges::count(after, removed), 0);
  EXPECT_EQ(std::ranges::count(after, kIndexedItems), 1) << "an item newer than the graph";

  steady.open(indexed("0"));
  steady.ncf->prepare_retrieval();
  steady.tables.checkpoint();
  EXPECT_EQ(steady.store.committed.size(), without_graph);
}

}  // namespace
}  // namespace freshet::testing
