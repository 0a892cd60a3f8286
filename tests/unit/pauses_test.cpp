#include <gtest/gtest.h>

#include <future>

#include "engine/base/interruption.h"
#include "engine/base/random.h"
#include "engine/models/view.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

TEST(Checkpoint, RoundsBetweenItsStepsLeaveItAsItWasAtItsBeginning) {
  const std::vector<Event> events = random_events(7, 3000, 200, 900);
  TestEngine stepped(SettingValues{{"window", "10h"}});
  stepped.apply({events.begin(), events.begin() + 1500});
  stepped->checkpoint();
  TestEngine whole(stepped.values);
  whole.store.committed = stepped.store.committed;
  whole.crash();
  stepped.crash();
  for (TestEngine* engine : {&stepped, &whole}) engine->apply({events.begin() + 1500, events.begin() + 2500});
  whole->checkpoint();

  stepped->begin_checkpoint();
  std::size_t steps = 0;
  for (auto next = events.begin() + 2500; stepped->is_checkpointing(); next += 25, ++steps) {
    ASSERT_LT(next, events.end());
    stepped.apply({next, next + 25});
    stepped->checkpoint_step();
  }
  EXPECT_GT(steps, 1U);
  EXPECT_TRUE(stepped.store.committed == whole.store.committed);
}

TEST(Reader, IsAnsweredWhileListsArePublished) {
  TestEngine engine;
  std::set<ListKind> kinds;
  ReadingSink sink(engine, [&](const Reader& reader, const List& list) {
    EXPECT_EQ(reader.seq(), list.seq);
    kinds.insert(list.kind);
  });
  engine->apply({events_from("u1 i1 view; u1 i2 view; u2 i1 view; u2 i2 view; u3 i1 view"), 5}, sink);
  EXPECT_EQ(kinds, std::set({ListKind::kItemNeighbors, ListKind::kRecommendations, ListKind::kTrending}));
}

TEST(Sweep, ALargeRowIsSummedUpOverManyStepsAndStaysExactThroughRoundsBetweenThem) {
  for (const std::size_t cache_bytes : {std::size_t{100}, 100 * kMiB}) {
    TestEngine engine({{"publish.kinds", "item_neighbors"}, {"ncf.model", "off"}}, {.cache_bytes = cache_bytes});
    Random random{2};
    const auto user = [&] { return "u" + std::to_string(random.below(4000)); };
    const auto other = [&] { return "i" + std::to_string(random.below(300)); };
    std::vector<Event> events;
    for (Time time = 1; time <= 12'000; ++time)
      events.push_back({.user = user(), .item = time % 2 == 0 ? "hot" : other(), .time = time});
    engine.apply(events);
    engine->settle(engine.output);
    engine.reopen();
    engine->begin_sweep();
    engine.apply(events_from("late hot view"));
    const auto is_summed = [&] {
      const Reader reader = engine->reader();
      const Neighbors& lists = reader.view().item_neighbors;
      const ItemId hot = reader.view().cells.catalog().find("hot");
      return std::ranges::equal(lists.top(hot), lists.compute(hot, 30, {}));
    };
    ASSERT_FALSE(is_summed());
    std::size_t steps = 0;
    for (Time time = 100'000; !is_summed(); ++steps) {
      ASSERT_LT(steps, 1000U);
      if (!engine->sweep_step(engine.output)) engine->begin_sweep();
      if (is_summed()) break;
      events.clear();
      for (int left = 40; left > 0; --left)
        events.push_back({.action = left % 3 == 0 ? Action::kDeleteCell : Action::kInteract,
                          .user = user(),
                          .item = left % 2 == 0 ? "hot" : other(),
                          .time = ++time});
      engine.apply(events);
    }
    EXPECT_GT(steps, 4U);
    EXPECT_EQ(engine->verify(), std::vector<std::string>());
  }
}

TEST(WarmUp, TakesManyStepsAndChangesNoListThroughRoundsBetweenThem) {
  const SettingValues settings = {{"publish.kinds", "item_neighbors"}, {"ncf.model", "off"}};
  TestEngine warmed(settings), cold(settings);
  Random random{4};
  Time time = 0;
  const auto apply_to_both = [&](std::size_t count) {
    std::vector<Event> events(count);
    for (Event& event : events) {
      event = {.action = time % 9 == 0 ? Action::kDeleteCell : Action::kInteract,
               .user = "u" + std::to_string(random.below(1500)),
               .item = "i" + std::to_string(random.below(1 + random.below(40))),
               .time = ++time};
    }
    for (TestEngine* engine : {&warmed, &cold}) engine->apply(events);
  };
  apply_to_both(12'000);
  for (TestEngine* engine : {&warmed, &cold}) engine->reopen();
  std::size_t steps = 0;
  for (; warmed->warm_up(); ++steps) {
    ASSERT_LT(steps, 100U);
    apply_to_both(20);
  }
  EXPECT_GT(steps, 8U);
  for (int item = 0; item < 40; ++item) {
    const std::string id = "i" + std::to_string(item);
    EXPECT_EQ(warmed.published(ListKind::kItemNeighbors, id), cold.published(ListKind::kItemNeighbors, id));
  }
  EXPECT_EQ(warmed->verify(), std::vector<std::string>());
}

TEST(ReadWriteLock, NoReaderSeesAChangeThatFailed) {
  ReadWriteLock lock;
  std::future<void> reading;
  const auto fail = [&] {
    reading =
        std::async(std::launch::async, [&] { const ReadWriteLock::Share share(lock, ReadWriteLock::Stay::kShort); });
    throw FatalError("it failed");
  };
  EXPECT_THROW(lock.without_readers(fail), FatalError);
  EXPECT_THROW(reading.get(), FatalError);
}

TEST(ReadWriteLock, ShortReadersPassAWriterThatWaitsForALongOne) {
  using enum ReadWriteLock::Stay;
  ReadWriteLock lock;
  bool has_written = false;
  const ReadWriteLock::Share long_reader(lock, kLong);
  const std::jthread writer([&] { lock.atomically([&] { has_written = true; }); });
  while (!long_reader.holds_up_writer()) std::this_thread::yield();
  std::jthread([&] {
    const ReadWriteLock::Share short_reader(lock, kShort);
    EXPECT_FALSE(has_written);
  }).join();
  long_reader.yield();
  EXPECT_TRUE(has_written);
}

TEST(Reader, DoesNotHoldUpTheStatistics) {
  TestEngine engine;
  engine.apply(events_from("u1 i1 view"));
  const Reader reader = engine->reader();
  EXPECT_EQ(std::async(std::launch::async, [&] { return engine->stats().users; }).get(), 1U);
}

// Counts the checks that a query's polls lead to, which tells how much it read.
std::size_t checks_during(const std::function<void()>& query) {
  std::size_t checks = 0;
  const Interruption counter([&checks](bool) { ++checks; });
  query();
  return checks;
}

std::vector<Event> best_seller_with_ratings() {
  std::vector<Event> events;
  for (int user = 0; user < 1000; ++user) {
    for (const int item : {0, 1 + user % 7})
      events.push_back({.user = "u" + std::to_string(user),
                        .item = "i" + std::to_string(item),
                        .rating = 100 * (1 + user % 5),
                        .time = user});
  }
  return events;
}

TEST(Reader, ServesABestSellersKeptNeighboursAfterARestart) {
  TestEngine engine({{"publish.kinds", "item_neighbors"}, {"recommend.model", "item_knn"}, {"ncf.model", "off"}});
  engine.apply(best_seller_with_ratings());
  engine->settle(engine.output);
  engine.reopen();
  std::vector<std::string> ids;
  const auto ask = [&] {
    ids.clear();
    const List list = engine->reader().list({ListKind::kItemNeighbors, "i0"}, {.k = 5});
    for (const ListEntry& entry : list.entries) ids.emplace_back(entry.id);
  };
  EXPECT_EQ(checks_during(ask), 0U);
  std::vector<std::string> published = engine.published(ListKind::kItemNeighbors, "i0");
  published.resize(5);
  EXPECT_EQ(ids, published);

  // Without sweeps nothing would refresh the row soon, so it is computed.
  engine.apply(events_from("u1 i0 2 5000"));
  engine.reopen();
  EXPECT_EQ(checks_during(ask) > 0, !engine->reader().view().item_neighbors.is_exact());
  engine->begin_sweep();
  EXPECT_EQ(checks_during(ask), 0U);
}

TEST(Reader, APredictionLetsRoundsPassAndNeverAnswersForAnotherUser) {
  TestEngine engine({{"recommend.model", "item_knn"}, {"ncf.model", "off"}});
  engine.apply(best_seller_with_ratings());
  const auto predict_around = [&](const std::string& events) {
    const Reader reader = engine->reader(ReadWriteLock::Stay::kLong);
    std::atomic<bool> is_applied = false;
    std::jthread writer([&] {
      for (const Event& event : events_from(events)) engine.apply({event});
      is_applied = true;
    });
    const Interruption yielding([&](bool may_yield) {
      while (may_yield && !is_applied) reader.share().yield();
    });
    const std::vector<UserItem> pair = {{"u3", "i0"}};
    return reader.predict(pair)[0].rating;
  };
  EXPECT_TRUE(predict_around("u900 - delete_user 5000; u901 new 3 5001"));
  EXPECT_FALSE(predict_around("u3 - delete_user 5002; heir i4 5 5003"));
}

TEST(DenseRows, ThoseThatLeaveInTheMiddleOfARoundLeaveNothingQueued) {
  TestEngine engine({{"publish.kinds", "item_neighbors"}, {"ncf.model", "off"}}, {.cache_bytes = 2 * kMiB}, 2);
  Random random{3};
  Time time = 0;
  // Each round brings new items, which makes every held row longer, and some must leave.
  for (std::uint32_t items = 300; items <= 1500; items += 300) {
    std::vector<Event> events(12'000);
    for (Event& event : events) {
      const std::uint32_t item =
          random.below(10) == 0 ? random.below(items) : items - 1 - random.below(300 + items / 5);
      event = {
          .user = "u" + std::to_string(random.below(400)), .item = "i" + std::to_string(item % items), .time = ++time};
    }
    engine.apply(events);
    ASSERT_EQ(engine->verify(), std::vector<std::string>());
  }
}

TEST(Workers, TheOwnerRunsSlicesOfALongJobOnlyWhileItWaitsForAnother) {
  Workers workers(2);
  std::atomic<bool> has_begun = false, is_released = false;
  std::atomic<int> slices = 0;
  Workers::Job awaited(workers), sliced(workers);
  // The only worker is held until the long job has made progress, which only the owner can bring about.
  awaited.start(
      [&] {
        has_begun = true;
        while (slices < 3) std::this_thread::yield();
      },
      true);
  while (!has_begun) std::this_thread::yield();
  sliced.start_in_slices([&] { return ++slices < 3 || !is_released; }, true);
  awaited.join();
  EXPECT_TRUE(sliced.is_pending());
  is_released = true;
  sliced.join();
  EXPECT_FALSE(sliced.is_pending());
}

TEST(Workers, AJobRunsOnceOnAnyNumberOfThreadsAndItsFailureReachesTheOwner) {
  for (const std::size_t threads : {1, 3}) {
    Workers workers(threads);
    Workers::Job job(workers);
    int runs = 0;
    for (int turn = 0; turn < 200; ++turn) {
      job.start([&runs] { ++runs; }, true);
      workers.for_each(8, 1, [](std::size_t, std::size_t) {});
      job.join();
    }
    EXPECT_EQ(runs, 200);
    const auto fail = [&] {
      job.start([] { throw FatalError("it failed"); }, true);
      job.join();
    };
    EXPECT_THROW(fail(), FatalError);
  }
}

}  // namespace
}  // namespace freshet::testing
