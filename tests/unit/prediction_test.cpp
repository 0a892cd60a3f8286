#include <gtest/gtest.h>

#include "engine/cells/rating_counts.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

// The plain formulas of KNNBasic and KNNWithMeans, over the plain model's similarities.
std::optional<double> plain_prediction(const PlainModel& model, const PlainLists& neighbors, const UserItem& pair,
                                       bool by_item, bool centred) {
  std::map<std::string, std::map<std::string, double>> rows;
  for (const auto& [user, cells] : model.cells) {
    for (const auto& [item, cell] : cells) {
      if (cell.rated) rows[by_item ? item : user][by_item ? user : item] = cell.value;
    }
  }
  const auto mean = [&](const std::string& row) {
    double sum = 0;
    for (const auto& [link, rating] : rows[row]) sum += rating;
    return centred ? sum / static_cast<double>(rows[row].size()) : 0;
  };
  const std::string &row = by_item ? pair.item : pair.user, &link = by_item ? pair.user : pair.item;
  if (!neighbors.contains(row) || rows[row].empty()) return std::nullopt;
  double sum = 0, weight = 0;
  for (const PlainNeighbor& neighbor : neighbors.at(row)) {
    if (!rows[neighbor.id].contains(link)) continue;
    sum += neighbor.score * (rows[neighbor.id][link] - mean(neighbor.id));
    weight += neighbor.score;
  }
  return weight > 0 ? std::optional(std::clamp(mean(row) + sum / weight, 0.0, 5.0)) : std::nullopt;
}

TEST(Prediction, EqualsThePlainFormulasOnBothAxesAfterDeletes) {
  std::vector<Event> events = random_events(11, 400, 12, 12);
  std::erase_if(events, [](const Event& event) { return event.action == Action::kDescribeItem; });
  std::size_t compared = 0;
  for (const std::string similarity : {"cosine", "jaccard", "msd", "pearson", "cosine_corated"}) {
    for (int variant = 0; variant < 4; ++variant) {
      const bool by_item = variant % 2 == 0, centred = variant >= 2;
      TestEngine engine({{"predict.by", by_item ? "item" : "user"},
                         {"predict.method", centred ? "means" : "basic"},
                         {"predict.similarity", similarity},
                         {"predict.shrink", "0"},
                         {"ratings.scale", "0,5"},
                         {"neighbors.similarity", similarity},
                         {"neighbors.shrink", "0"},
                         {"neighbors.min_support", "1"}});
      engine.apply(events);
      const PlainModel model(engine->settings(), events);
      const PlainLists neighbors = model.neighbors(by_item ? ListKind::kItemNeighbors : ListKind::kUserNeighbors);
      std::vector<UserItem> pairs(36);
      for (std::size_t at = 0; at < pairs.size(); ++at)
        pairs[at] = {"u" + std::to_string(at / 6), "i" + std::to_string(at % 6)};
      const std::vector<Prediction> predictions = engine->reader().predict(pairs);
      for (std::size_t at = 0; at < pairs.size(); ++at) {
        const std::optional<double> expected = plain_prediction(model, neighbors, pairs[at], by_item, centred);
        if (!expected) continue;
        ASSERT_NEAR(predictions[at].rating.value(), *expected, 1e-6) << similarity << " " << variant;
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 300U);
}

TEST(Prediction, OnlyTheNearestKVote) {
  TestEngine engine(
      {{"predict.by", "user"}, {"predict.method", "basic"}, {"predict.similarity", "msd"}, {"predict.k", "1"}});
  engine.apply(events_from("u x 5; twin x 5; near x 4; far x 1; near y 2; far y 5"));
  const Prediction prediction = engine->reader().predict(std::vector<UserItem>{{"u", "y"}}, true).at(0);
  EXPECT_DOUBLE_EQ(prediction.rating.value(), 2);
  ASSERT_EQ(prediction.votes.size(), 1U);
  EXPECT_EQ(prediction.votes[0].id, "near");
}

TEST(Prediction, FallsBackToTheBiasesAndThenToNothing) {
  TestEngine engine;
  engine.apply(events_from("a good 5; b good 5; c bad 1; d bad 1"));
  const auto predictions =
      engine->reader().predict(std::vector<UserItem>{{"nobody", "good"}, {"nobody", "bad"}, {"nobody", "nothing"}});
  EXPECT_GT(predictions[0].rating.value(), 3.2);
  EXPECT_LT(predictions[1].rating.value(), 2.8);
  EXPECT_FALSE(predictions[2].rating);
  EXPECT_FALSE(predictions[2].score);
}

TEST(Prediction, OneStrayRatingDoesNotMoveTheScale) {
  for (const auto& [each, stray] : {std::pair{2, 5000}, {2, -5000}, {30, 0}, {30, 600}}) {
    RatingCounts counts;
    for (int count = 0; count < 5 * each; ++count) counts.count(100 * (1 + count % 5), +1);
    counts.count(stray, +1);
    EXPECT_EQ(counts.inferred_scale({-kMaxHundredths, kMaxHundredths})->lowest, 100) << stray;
    EXPECT_EQ(counts.inferred_scale({-kMaxHundredths, kMaxHundredths})->highest, 500) << stray;
  }
}

}  // namespace
}  // namespace freshet::testing
