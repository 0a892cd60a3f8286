#include "engine/ranking/ranker.h"

#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {
namespace {

// A ranker over one shared feature and these, on a store that outlives it.
struct OpenRanker {
  OpenRanker(MemoryStore& store, const std::vector<std::string>& names)
      : schema(schema_with(names)), tables(store), ranker(tables, schema), table(schema.width()) {}

  static FeatureSchema schema_with(const std::vector<std::string>& names) {
    FeatureSchema made;
    made.add("idle_time");
    for (const std::string& name : names) made.add(name);
    return made;
  }

  // Two candidates, of which the first has 1 for `feature` and the second -1. Returns the first one's probability.
  float show(const std::string& feature, float context = 0) {
    table.reset(2);
    std::ranges::copy(std::array{1.0F, -1.0F}, table.add_column(schema.find(feature).value()));
    table.shared()[schema.find("idle_time").value()] = context;
    std::vector<float> probabilities;
    ranker.find_probabilities(table, probabilities);
    return probabilities[0];
  }

  FeatureSchema schema;
  Tables tables;
  Ranker ranker;
  FeatureTable table;
};

TEST(Ranker, LearnsARuleThatNoLinearModelCan) {
  MemoryStore store;
  OpenRanker open(store, {"sign"});
  Random random{1};
  int right = 0;
  for (int example = 0; example < 3000; ++example) {
    // The choice is the candidate whose feature has the same sign as the context.
    const bool first = random.below(2) == 0;
    const float probability = open.show("sign", first ? 1 : -1);
    right += static_cast<int>(example >= 2000 && (probability > 0.5F) == first);
    open.ranker.learn(open.table, first ? 0 : 1);
  }
  EXPECT_EQ(right, 1000);
}

TEST(Ranker, FindsItsWeightsByNameWhenFeaturesComeAndGo) {
  MemoryStore store;
  float learned = 0;
  {
    OpenRanker before(store, {"dropped", "kept"});
    for (int example = 0; example < 200; ++example) {
      before.show(example % 2 == 0 ? "kept" : "dropped");
      before.ranker.learn(before.table, example % 2);
    }
    learned = before.show("kept");
    before.tables.checkpoint();
  }
  ASSERT_GT(learned, 0.9F);
  OpenRanker after(store, {"kept", "a", "b", "c", "d", "e", "f", "g", "h"});
  EXPECT_EQ(after.ranker.steps(), 200U);
  EXPECT_EQ(after.show("kept"), learned);
  EXPECT_EQ(after.show("a"), 0.5F);
}

}  // namespace
}  // namespace freshet::testing
