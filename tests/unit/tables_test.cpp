#include <gtest/gtest.h>

#include "engine/base/random.h"
#include "engine/cells/users.h"
#include "engine/store/gatekeeper.h"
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
      Gatekeeper(tables).trim();
      ASSERT_LE(tables.cached_bytes(), 1000U);
      if (random.below(100) == 0) {
        tables.checkpoint();
        checkpointed = expected;
      }
    }
  }
  EXPECT_GT(store.stagings, 1000U);
}

TEST(Tables, ACheckpointHoldsWhatWasThereAtItsBeginningWhateverComesBetweenItsSteps) {
  constexpr Id kRecords = 150;
  MemoryStore store;
  Random random{1};
  std::array<std::map<Id, std::vector<int>>, 2> stored;
  std::size_t later_steps = 0;
  for (int life = 0; life < 12; ++life) {
    store.crash();
    Tables tables(store);
    tables.set_cache_budget(life % 2 == 0 ? 1'500'000 : 100'000'000);
    CachedTable<Id, VectorRecord<int>> cached(tables, TableTag::kUsers);
    ResidentTable<VectorRecord<int>> resident(tables, TableTag::kItems);
    resident.load();
    resident.grow(kRecords);
    for (Id id = 0; id < kRecords; ++id)
      ASSERT_TRUE(cached.get(id).values == stored[0][id] && resident[id].values == stored[1][id]) << id;
    auto now = stored, begun = stored;
    bool has_begun = false;
    for (int step = 0; step < 1500; ++step) {
      const Id id = random.below(kRecords), which = random.below(2);
      ASSERT_TRUE(cached.get(id).values == now[0][id]);
      now[which][id].assign(std::size_t{3000} * random.below(4), step);
      (which == 0 ? cached.edit(id) : resident.edit(id)).values = now[which][id];
      Gatekeeper(tables).trim();
      if (random.below(20) == 0 && tables.checkpoint_step())
        later_steps += static_cast<std::size_t>(tables.is_checkpointing());
      if (tables.is_checkpointing()) continue;
      if (std::exchange(has_begun, false)) stored = begun;
      if (random.below(200) > 0) continue;
      begun = now;
      has_begun = true;
      tables.begin_checkpoint();
    }
  }
  EXPECT_GT(later_steps, 50U);
  EXPECT_GT(store.stagings, 100U);
}

TEST(Tables, EvictionKeepsCountOfNamesOfAnyLength) {
  MemoryStore store;
  Tables tables(store);
  tables.set_cache_budget(20'000);
  CachedTable<Id, User> table(tables, TableTag::kUsers);
  for (Id id = 0; id < 5000; ++id) {
    table.create(id).name = std::string(id % 3 == 0 ? 100 : 5, 'x');
    Gatekeeper(tables).trim();
  }
  EXPECT_GT(table.cached_bytes(), 10'000U);
  table.evict(1'000'000, true);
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
