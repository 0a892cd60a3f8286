#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "tests/unit/ncf/ncf_rig.h"

namespace freshet::testing {
namespace {

std::size_t stored_under(const NcfRig& rig, TableTag tag) {
  return std::ranges::count_if(rig.store.committed,
                               [tag](const auto& entry) { return entry.first[0] == static_cast<char>(tag); });
}

TEST(NcfLearning, OnePassLearnsInRoundsOfAnySize) {
  for (const std::size_t round_size : {1, 50, 5000}) {
    NcfRig rig;
    rig.feed(liked_pairs(90, 60, 0.6), round_size);
    EXPECT_GT(rig.ranking_quality(same_taste), 0.95) << round_size;
  }
}

TEST(NcfLearning, ANewItemFindsItsPlaceAfterThreeEvents) {
  NcfRig rig;
  rig.feed(liked_pairs(90, 60, 0.6));
  for (const UserId user : {0, 3, 6}) rig.feed_one(user, 60);
  std::vector<ScoredItem> similar;
  rig.ncf->similar_items(60, 5, rig.query, any_item, similar);
  ASSERT_EQ(similar.size(), 5);
  for (const ScoredItem& other : similar) EXPECT_TRUE(same_taste(60, other.item));
}

TEST(NcfLearning, AHeavierEventPullsHarder) {
  const auto score_after = [](Hundredths confidence) {
    NcfRig rig(SettingValues{{"replay", "0"}});
    rig.feed(liked_pairs(30, 30, 0.8));
    rig.feed_one(0, 1, confidence);
    return rig.scores(0)[1];
  };
  EXPECT_GT(score_after(500), score_after(100));
}

TEST(NcfLearning, SamplingEndsForAUserWhoHasEveryItem) {
  NcfRig rig;
  for (ItemId item = 0; item < 5; ++item) rig.feed_one(0, item);
  rig.train(1, [](const EpochReport& report) { EXPECT_EQ(report.samples, 5); });
  EXPECT_TRUE(rig.ncf->load_user(0, rig.query));
}

TEST(NcfLearning, AUsersOwnItemsAreNeverNegativesInAnEpochNorTheNewestBetween) {
  constexpr ItemId kDisliked = 1500;
  NcfRig rig;
  std::vector<Example> dislikes{{1, kDisliked, 0}};
  for (ItemId item = 0; item < kDisliked; ++item) dislikes.push_back({0, item, 0});
  rig.feed(dislikes, 2000);
  EXPECT_FALSE(rig.ncf->load_user(0, rig.query));
  std::vector<std::vector<float>> before;
  for (ItemId item = 0; item <= kDisliked; ++item) before.push_back(rig.item_vector(item));
  for (ItemId item = 1; item <= 20; ++item) rig.feed_one(0, kDisliked + item);
  for (ItemId item = kDisliked - 10; item < kDisliked; ++item) ASSERT_EQ(rig.item_vector(item), before[item]) << item;
  for (ItemId item = 21; item <= 500; ++item) rig.feed_one(0, kDisliked + item);
  for (ItemId item = 0; item <= kDisliked; ++item) before[item] = rig.item_vector(item);
  rig.train(1);
  for (ItemId item = 0; item < kDisliked; ++item) ASSERT_EQ(rig.item_vector(item), before[item]) << item;
  EXPECT_NE(rig.item_vector(kDisliked), before[kDisliked]) << "the one item that may be a negative";
}

// An epoch that reports its loss takes the general path.
TEST(NcfLearning, TheFusedStepOfMfIsTheGeneralOne) {
  NcfRig fused, general;
  for (NcfRig* rig : {&fused, &general}) {
    for (const Example& example : liked_pairs(20, 3000, 0.02)) rig->cells.add(example);
    rig->ncf->grow(rig->cells.item_count());
  }
  fused.train(1);
  general.train(1, [](const EpochReport&) {});
  const std::vector<float> expected = general.scores(3), scores = fused.scores(3);
  EXPECT_GT(std::ranges::max(expected) - std::ranges::min(expected), 0.1);
  double error = 0;
  for (std::size_t at = 0; at < scores.size(); ++at) error += std::abs(scores[at] - expected[at]);
  EXPECT_LT(error / static_cast<double>(scores.size()), 0.0005);
}

TEST(NcfLearning, AnEventOfARobotReadsABoundedPartOfItsCells) {
  NcfRig rig;
  for (ItemId item = 0; item < 20'000; ++item) rig.cells.add({0, item, 100});
  for (ItemId item = 20'000; item < 20'010; ++item) rig.feed_one(0, item);
  EXPECT_LT(rig.cells.cells_read, 10 * 2000);
}

TEST(NcfLearning, WhatIsForgottenIsErasedAndNeverReplayed) {
  NcfRig rig;
  const std::vector<Example> log = liked_pairs(30, 30, 0.8);
  rig.feed(log);
  rig.tables.checkpoint();
  for (Id id = 0; id < 30; ++id) {
    rig.cells.erase(3, id);
    rig.cells.erase(id, 6);
  }
  rig.ncf->forget_user(3);
  rig.ncf->forget_item(6);
  for (const Example& example : log) {
    if (example.user != 3 && example.item != 6) rig.feed({&example, 1});
  }
  rig.train(1);
  rig.tables.checkpoint();
  EXPECT_EQ(stored_under(rig, TableTag::kUserEmbeddings), 29);
  EXPECT_EQ(stored_under(rig, TableTag::kItemEmbeddings), 29);
  EXPECT_FALSE(rig.ncf->load_user(3, rig.query));
  EXPECT_FALSE(rig.ncf->knows(6));
  EXPECT_TRUE(std::isfinite(rig.scores(0)[6]));
  std::vector<ScoredItem> list;
  rig.ncf->retrieve(rig.query, 100, any_item, list);
  EXPECT_EQ(list.size(), 29);
}

TEST(NcfLearning, AnotherShapeStartsAfreshAndAnotherRateDoesNot) {
  NcfRig rig;
  EXPECT_TRUE(rig.ncf->is_fresh());
  rig.feed(liked_pairs(30, 30, 0.8));
  rig.tables.checkpoint();
  const std::vector<float> before = rig.scores(0);
  rig.open({{"rate", "0.1"}, {"loss", "bpr"}});
  EXPECT_FALSE(rig.ncf->is_fresh());
  EXPECT_EQ(rig.scores(0), before);

  rig.open({{"factors", "30"}});
  EXPECT_TRUE(rig.ncf->is_fresh());
  EXPECT_FALSE(rig.ncf->load_user(0, rig.query));
  rig.train(10);
  EXPECT_GT(rig.ranking_quality(same_taste), 0.9);

  rig.tables.checkpoint();
  rig.ncf.reset();
  Ncf::discard_stored(rig.tables);
  rig.tables.checkpoint();
  EXPECT_TRUE(rig.store.committed.empty());
}

TEST(NcfLearning, ExportedVectorsGiveTheScore) {
  for (const char* model : {"mf", "gmf"}) {
    for (const bool by_distance : {false, true}) {
      NcfRig rig({{"model", model}, {"loss", by_distance ? "contrastive" : "bpr"}, {"factors", "5"}});
      rig.feed(liked_pairs(30, 30, 0.8));
      std::vector<float> user;
      ASSERT_TRUE(rig.ncf->export_user(1, user));
      const std::vector<float> item = rig.item_vector(2);
      ASSERT_EQ(user.size(), item.size());
      double sum = 0;
      for (std::size_t at = 0; at < user.size(); ++at) {
        sum += by_distance ? std::pow(user[at] - item[at], 2) : user[at] * item[at];
      }
      EXPECT_NEAR(rig.scores(1)[2], by_distance ? -std::sqrt(sum) : sum, 1e-4);
    }
  }
}

// The signs of a Hadamard matrix, which no product of two factors comes near.
bool parity_taste(UserId user, ItemId item) { return std::popcount((1 + user % 15) & (item % 16)) % 2 == 0; }

TEST(NcfLearning, NeumfRanksAPatternThatASmallProductCannot) {
  const auto quality = [](const char* model) {
    NcfRig rig(
        {{"model", model}, {"factors", "2"}, {"layers", "16,32,16"}, {"tower_rate", "0.01"}, {"negatives", "1"}});
    for (const Example& example : liked_pairs(60, 64, 0.9, parity_taste)) rig.cells.add(example);
    rig.train(60);
    return rig.ranking_quality(parity_taste);
  };
  EXPECT_LT(quality("mf"), 0.75);
  EXPECT_GT(quality("neumf"), 0.9);
}

TEST(NcfLearning, NeumfStartsFromItsPretrainedHalves) {
  NcfRig rig({{"model", "neumf"}, {"factors", "4"}, {"negatives", "2"}});
  for (const Example& example : liked_pairs(36, 36, 0.75)) rig.cells.add(example);
  rig.pretrain(15);
  EXPECT_GT(rig.ranking_quality(same_taste), 0.9);
  EXPECT_THROW(NcfRig().pretrain(1), UsageError);
}

TEST(NcfSettingsTest, AutoFollowsThePaperAndWrongValuesAreRefused) {
  EXPECT_THAT(ncf_settings({{"model", "neumf"}, {"factors", "8"}}).layers_or_auto(),
              ::testing::ElementsAre(64, 32, 16, 8));
  EXPECT_EQ(ncf_settings({{"factors", " Auto"}}).factors, std::nullopt);
  for (const char* layers : {"8", "7,4", "8,0", "8,x", "8,4.5", "2,2,2,2,2,2,2"}) {
    EXPECT_THROW(ncf_settings({{"layers", layers}}), UsageError) << layers;
  }
  for (const char* factors : {"0", "2.5", "513", "nan", ""}) {
    EXPECT_THROW(ncf_settings({{"factors", factors}}), UsageError) << factors;
  }
}

}  // namespace
}  // namespace freshet::testing
