#include <cmath>

#include "tests/unit/ncf/ncf_rig.h"

namespace freshet::testing {
namespace {

// What every model promises under every loss.
class NcfContract : public ::testing::TestWithParam<ModelAndLoss> {
 protected:
  static constexpr UserId kUsers = 36;
  static constexpr ItemId kItems = 36;

  static SettingValues values(SettingValues more = {}) {
    const auto [model, loss] = GetParam();
    more.insert({{"model", model}, {"loss", loss}, {"factors", "6"}, {"layers", "12,12,6"}, {"negatives", "2"}});
    return more;
  }

  const std::vector<Example> log_ = liked_pairs(kUsers, kItems, 0.75);
};

TEST_P(NcfContract, LearnsTastesAndServesThem) {
  NcfRig rig(values({{"tower_rate", "0.01"}}));
  rig.feed(log_);
  std::vector<double> losses;
  rig.train(6, [&](const EpochReport& report) { losses.push_back(report.loss); });
  ASSERT_EQ(losses.size(), 6);
  EXPECT_GT(losses.back(), 0);
  EXPECT_GT(rig.ranking_quality(same_taste), 0.9);

  // Retrieval agrees with scoring every accepted item.
  const std::vector<float> scores = rig.scores(4);
  std::vector<float> expected;
  for (ItemId item = 0; item < kItems; item += 2) expected.push_back(scores[item]);
  std::ranges::sort(expected, std::greater{});
  std::vector<ScoredItem> list;
  rig.ncf->prepare_retrieval();
  rig.ncf->retrieve(
      rig.query, 5, [](ItemId item) { return item % 2 == 0; }, list);
  ASSERT_EQ(list.size(), 5);
  for (std::size_t rank = 0; rank < list.size(); ++rank) {
    EXPECT_EQ(list[rank].score, expected[rank]);
    EXPECT_EQ(list[rank].score, scores[list[rank].item]);
  }

  rig.ncf->similar_items(7, 3, rig.query, any_item, list);
  ASSERT_EQ(list.size(), 3);
  EXPECT_EQ(std::ranges::count(list, 7, &ScoredItem::item), 0);
  // Its loss measures what the tower makes of the embeddings, which need not lie close themselves.
  const bool is_loose = GetParam() == ModelAndLoss("mlp", "contrastive");
  EXPECT_GE(std::ranges::count_if(list, [](const ScoredItem& similar) { return same_taste(7, similar.item); }),
            is_loose ? 2 : 3);

  // A basket, with an unknown item in it, and new users after two events.
  ASSERT_TRUE(rig.ncf->load_basket({{1, 999, 4}}, rig.query));
  EXPECT_GT(rig.ranking_quality(rig.scores(), 100, same_taste), 0.85);
  EXPECT_FALSE(rig.ncf->load_basket({{999}}, rig.query));
  EXPECT_FALSE(rig.ncf->load_user(kUsers, rig.query));
  // A third of all negatives are liked items here, so any one new user may be unlucky.
  double quality = 0;
  for (UserId user = kUsers; user < kUsers + 48; ++user) {
    rig.feed_one(user, user % 12);
    rig.feed_one(user, user % 12 + 12);
    quality += rig.ranking_quality(rig.scores(user), user, same_taste) / 48;
  }
  EXPECT_GT(quality, 0.75);
}

TEST_P(NcfContract, RestartsAndEvictionChangeNoBit) {
  for (const char* optimizer : {"adagrad", "sgd", "adam"}) {
    const SettingValues chosen = values({{"optimizer", optimizer}, {"replay", "3"}});
    NcfRig steady(chosen), shaken(chosen, 0);
    for (std::size_t part = 0; part < 3; ++part) {
      for (NcfRig* rig : {&steady, &shaken}) {
        rig->feed(std::span(log_).subspan(30 * part, 30), 7);
        const ItemId removed = log_[part].item;
        for (UserId user = 0; user < kUsers; ++user) rig->cells.erase(user, removed);
        rig->ncf->forget_item(removed);
        if (part == 1) rig->train(1);
      }
      shaken.tables.checkpoint();
      shaken.open(chosen);
      EXPECT_FALSE(shaken.ncf->is_fresh());
    }
    steady.tables.checkpoint();
    EXPECT_GT(shaken.store.stagings, 0);
    EXPECT_TRUE(steady.store.committed == shaken.store.committed) << optimizer;
  }
}

TEST_P(NcfContract, StaysFiniteUnderTheWildestSettingsAndWeights) {
  std::vector<Example> heavy(log_.begin(), log_.begin() + 60);
  for (Example& example : heavy) example.confidence = kMaxHundredths;
  for (const char* optimizer : {"adagrad", "sgd", "adam"}) {
    NcfRig rig(values({{"optimizer", optimizer},
                       {"rate", "10"},
                       {"tower_rate", "1"},
                       {"regularization", "0"},
                       {"margin", "10"},
                       {"replay", "3"},
                       {"layers", "8,8,8,8,8,8"}}));
    rig.feed(heavy, 3);
    rig.train(2, [](const EpochReport& report) { EXPECT_TRUE(std::isfinite(report.loss)); });
    for (const float score : rig.scores(heavy[0].user)) EXPECT_TRUE(std::isfinite(score)) << optimizer;
    for (const float weight : rig.item_vector(heavy[0].item)) EXPECT_TRUE(std::isfinite(weight)) << optimizer;
  }
}

INSTANTIATE_TEST_SUITE_P(All, NcfContract, every_model_and_loss(), model_and_loss_name);

}  // namespace
}  // namespace freshet::testing
