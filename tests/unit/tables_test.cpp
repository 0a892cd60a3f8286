#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/cells/users.h"
#include "engine/store/resident_table.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {
namespace {

TEST(Tables, ACacheOfAFewRecordsKeepsEveryCheckpointWhole) {
  MemoryStore store;
  Random random{1};
  std::map<Id, std::vector<int>> checkpointed;
  for (int life = 0; life < 20; ++life) {
    store.crash();
    Tables tables(store);
    tables.set_cache_budget(1000);
    CachedTable<Id, VectorRecord<int>> table(tables, TableTag::kUsers);
    auto expected = checkpointed;
    for (int step = 0; step < 500; ++step) {
      const Id id = random.below(40) * 100;
      VectorRecord<int> scratch;
      ASSERT_EQ(table.peek(id, scratch).values, expected[id]);
      expected[id].resize(random.below(4), step);
      table.edit(id).values = expected[id];
      tables.trim();
      ASSERT_LE(tables.cached_bytes(), 1000U);
      if (random.below(100) == 0) {
        tables.checkpoint();
        checkpointed = expected;
      }
    }
  }
  EXPECT_GT(store.stagings, 1000U);
}

TEST(Tables, EvictionKeepsCountOfNamesOfAnyLength) {
  MemoryStore store;
  Tables tables(store);
  tables.set_cache_budget(20'000);
  CachedTable<Id, User> table(tables, TableTag::kUsers);
  for (Id id = 0; id < 5000; ++id) {
    table.create(id).name = std::string(id % 3 == 0 ? 100 : 5, 'x');
    tables.trim();
  }
  EXPECT_GT(table.cached_bytes(), 10'000U);
  table.evict(0);
  EXPECT_EQ(table.cached_bytes(), 0U);
}

TEST(Tables, AResidentTableStoresOnlyRecordsThatAreNotEmpty) {
  MemoryStore store;
  Tables tables(store);
  {
    ResidentTable<VectorRecord<int>> table(tables, TableTag::kItems);
    table.grow(400);
    table.edit(3).values = {1};
    table.edit(300).values = {2, 3};
    tables.checkpoint();
    table.edit(3).values.clear();
    tables.checkpoint();
  }
  ResidentTable<VectorRecord<int>> table(tables, TableTag::kItems);
  table.load();
  EXPECT_EQ(store.committed.size(), 1U);
  EXPECT_EQ(table[300].values, std::vector({2, 3}));
}

}  // namespace
}  // namespace freshet::testing
