#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "engine/base/random.h"
#include "engine/models/view.h"
#include "tests/support/test_items.h"

namespace freshet::testing {
namespace {

std::vector<std::string> most_like(TestEngine& engine, const std::string& item, std::size_t count) {
  return answered_ids(engine, {.scenario = "similar", .items = {item}, .filter = {.k = count}});
}

TEST(ContentSimilarity, MatchesPartsOfWordsInAnyScript) {
  const std::vector<std::pair<std::string, std::string>> pairs = {{"Wanderrucksack", "Wander-Rucksack"},
                                                                  {"Fahrradhelm", "Helm"},
                                                                  {"Tischlampe", "Stehlampe"},
                                                                  {"ワイヤレスイヤホン", "イヤホンケース"},
                                                                  {"무선이어폰", "이어폰 케이스"},
                                                                  {"머그컵", "컵"},
                                                                  {"เสื้อยืดสีขาว", "เสื้อยืดผู้ชาย"},
                                                                  {"木製の机", "学習机"}};
  TestEngine engine;
  for (const auto& [one, other] : pairs)
    engine.stream({item_event(one, {.title = one}), item_event(other, {.title = other})});
  for (const auto& [one, other] : pairs) {
    EXPECT_THAT(most_like(engine, one, 1), ::testing::ElementsAre(other));
    EXPECT_THAT(most_like(engine, other, 1), ::testing::ElementsAre(one));
  }
  EXPECT_THAT(engine->reader().find_items("イヤホン", 9).ids, ::testing::SizeIs(2));
}

// Clusters that all lie far out in one direction, as a text model's vectors do.
std::vector<std::vector<float>> clustered_vectors(std::size_t count, std::size_t length, Random random) {
  constexpr std::size_t kClusterSize = 6;
  std::vector<std::vector<float>> vectors(count, std::vector<float>(length));
  std::vector<float> centre(length);
  const auto noise = [&random] { return static_cast<float>(random.unit() - 0.5); };
  for (std::size_t at = 0; at < count; ++at) {
    if (at % kClusterSize == 0) std::ranges::generate(centre, noise);
    std::ranges::transform(centre, vectors[at].begin(), [&noise](float number) { return 1 + number + noise() / 2; });
  }
  return vectors;
}

TEST(ContentSimilarity, TheIndexFindsNearVectorsThroughChangesAndARestart) {
  constexpr std::size_t kItems = 2400;
  TestEngine engine(SettingValues{{"publish.kinds", ""}});
  std::vector<Event> events;
  for (const std::vector<float>& vector : clustered_vectors(kItems, 48, {1}))
    events.push_back(item_event(std::to_string(events.size()), {.embedding = vector}));
  engine.apply(events);
  // One moves to another cluster, one loses its vector, and one gets a vector of another length.
  engine.stream({item_event("1", {.embedding = events[12].details->embedding}),
                 item_event("2", {.embedding = std::vector<float>()}), item_event("3", {.embedding = {{1, 2}}})});
  EXPECT_THAT(most_like(engine, "0", 2), ::testing::UnorderedElementsAre("4", "5"));
  EXPECT_THAT(most_like(engine, "12", 1), ::testing::ElementsAre("1"));

  std::size_t found = 0;
  std::vector<std::vector<std::string>> answers;
  for (std::size_t item = 60; item < kItems; item += 60) {
    answers.push_back(most_like(engine, std::to_string(item), 20));
    for (std::size_t place = 0; place < 5; ++place)
      found += std::stoul(answers.back().at(place)) / 6 == item / 6 ? 1 : 0;
  }
  EXPECT_GE(found, answers.size() * 5 * 95 / 100);
  engine.reopen();
  for (std::size_t at = 0; at < answers.size(); ++at)
    EXPECT_EQ(most_like(engine, std::to_string(60 * (at + 1)), 20), answers[at]);
}

TEST(ContentSimilarity, AVectorsScoreIsItsCosine) {
  const std::vector<std::vector<float>> vectors = clustered_vectors(20, 100, {2});
  TestEngine engine;
  for (std::size_t at = 0; at < vectors.size(); ++at)
    engine.stream({item_event(std::to_string(at), {.embedding = vectors[at]})});
  const auto product = [&vectors](std::size_t one, std::size_t other) {
    return std::inner_product(vectors[one].begin(), vectors[one].end(), vectors[other].begin(), 0.0);
  };
  const Reader reader = engine->reader();
  const Catalog& catalog = reader.view().cells.catalog();
  std::vector<float> sum(100);
  catalog.vectors().add_to(sum, catalog.find("0"), 1);
  VectorIndex::Probe probe;
  catalog.vectors().prepare(sum, probe);
  for (std::size_t at = 0; at < vectors.size(); ++at) {
    EXPECT_NEAR(catalog.vectors().compare(probe, catalog.find(std::to_string(at))),
                product(0, at) / std::sqrt(product(0, 0) * product(at, at)), 0.002);
  }
}

}  // namespace
}  // namespace freshet::testing
