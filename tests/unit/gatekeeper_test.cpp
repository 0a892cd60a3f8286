#include "engine/store/gatekeeper.h"

#include <gtest/gtest.h>

#include <future>

#include "engine/store/cached_table.h"
#include "tests/support/memory_store.h"

namespace freshet::testing {
namespace {

Steps note_twice(std::string& notes, char letter) {
  notes += letter;
  co_yield Pause::kTrim;
  notes += letter;
}

Steps note_around(std::string& notes) {
  notes += '(';
  co_yield note_twice(notes, 'a');
  co_yield Steps();
  co_yield Pause::kShutOutReaders;
  co_yield note_twice(notes, 'b');
  notes += ')';
}

Steps fail_after_a_pause() {
  co_yield Pause::kShutOutReaders;
  throw std::runtime_error("half done");
}

Steps fail_within() { co_yield fail_after_a_pause(); }

TEST(Steps, RunOnlyWhenTakenAndPassOnThePausesOfInnerOnes) {
  std::string notes;
  Steps steps = note_around(notes);
  EXPECT_EQ(notes, "");
  while (const std::optional<Pause> pause = steps.take()) notes += pause == Pause::kTrim ? '.' : '!';
  EXPECT_EQ(notes, "(a.a!b.b)");
}

TEST(Gatekeeper, RefusesReadersOnceAStepHasFailed) {
  MemoryStore store;
  Tables tables(store);
  Gatekeeper gatekeeper(tables);
  EXPECT_THROW(gatekeeper.run(fail_within()), std::runtime_error);
  EXPECT_THROW(gatekeeper.admit_reader(ReadWriteLock::Stay::kShort), FatalError);
}

// A reader who waited would make this test wait for ever.
Steps fill_and_let_a_reader_in(Gatekeeper& gatekeeper, CachedTable<Id, VectorRecord<int>>& table) {
  co_yield Pause::kShutOutReaders;
  for (Id id = 0; id < 100; ++id) table.edit(id).values.assign(100, 1);
  EXPECT_GT(table.cached_bytes(), 40'000U);
  co_yield Pause::kTrim;
  EXPECT_LE(table.cached_bytes(), 5000U);
  co_yield Pause::kAdmitReaders;
  std::async(std::launch::async, &Gatekeeper::admit_reader, &gatekeeper, ReadWriteLock::Stay::kShort).get();
}

TEST(Gatekeeper, TrimsAndAdmitsReadersWhereTheStepsSaySo) {
  MemoryStore store;
  Tables tables(store);
  tables.set_cache_budget(5000);
  CachedTable<Id, VectorRecord<int>> table(tables, TableTag::kUsers);
  Gatekeeper gatekeeper(tables);
  gatekeeper.run(fill_and_let_a_reader_in(gatekeeper, table));
  EXPECT_EQ(table.get(0).values.size(), 100U);
}

}  // namespace
}  // namespace freshet::testing
