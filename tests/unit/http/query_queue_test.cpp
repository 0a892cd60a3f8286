#include "app/api/query_queue.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "engine/base/interruption.h"
#include "tests/support/process.h"
#include "tests/support/test_engine.h"

namespace freshet::testing {
namespace {

struct QueryClient {
  HttpReply reply() {
    return {[this](HttpResponse response) { answer.set_value(std::move(response)); }, [this] { return waits.load(); },
            [this] { return has_hung_up.load(); }};
  }
  HttpResponse response() { return answer.get_future().get(); }

  std::promise<HttpResponse> answer;
  std::atomic<bool> waits = true, has_hung_up = false;
};

// Runs until it is told to end, or is stopped.
struct EndlessQuery : QueryClient {
  EngineQuery query(bool yields) {
    return [this, yields](const Reader&) {
      {
        const std::lock_guard lock(mutex);
        threads.insert(std::this_thread::get_id());
      }
      while (!may_end) yields ? Interruption::poll_or_yield(1000) : Interruption::poll(1000);
      return HttpResponse();
    };
  }
  // There are three lanes, each with threads of its own.
  bool reaches_the_last_lane() {
    return eventually([this] {
      const std::lock_guard lock(mutex);
      return threads.size() == 3;
    });
  }

  std::atomic<bool> may_end = false;
  std::mutex mutex;
  std::set<std::thread::id> threads;
};

HttpResponse seq_of(const Reader& reader) { return {200, std::to_string(reader.seq())}; }

TEST(QueryQueue, ACostlyQueryMakesWayForOthersAndEndsWithItsClient) {
  for (const bool hangs_up : {false, true}) {
    TestEngine engine;
    EndlessQuery costly;
    QueryClient plain;
    QueryQueue queue(*engine, 1, {});
    queue.submit(costly.query(false), costly.reply());
    queue.submit(seq_of, plain.reply());
    EXPECT_EQ(plain.response().status, 200);
    EXPECT_TRUE(costly.reaches_the_last_lane());
    costly.has_hung_up = hangs_up;
    costly.waits = hangs_up;
    EXPECT_EQ(costly.response().status, 503);
  }
}

TEST(QueryQueue, AQueryThatWouldHoldUpTheStreamIsRefused) {
  TestEngine engine;
  EndlessQuery costly;
  QueryQueue queue(*engine, 1, {});
  queue.submit(costly.query(false), costly.reply());
  ASSERT_TRUE(costly.reaches_the_last_lane());
  engine.apply(events_from("ann mug view"));
  EXPECT_THAT(costly.response().body, ::testing::HasSubstr("would hold up the stream"));
}

TEST(QueryQueue, AQueryThatYieldsOutlastsAnyNumberOfRounds) {
  TestEngine engine;
  EndlessQuery costly;
  QueryQueue queue(*engine, 1, {});
  queue.submit(costly.query(true), costly.reply());
  ASSERT_TRUE(costly.reaches_the_last_lane());
  for (int round = 0; round < 20; ++round) engine.apply(events_from("ann mug view"));
  costly.may_end = true;
  EXPECT_EQ(costly.response().status, 200);
}

TEST(QueryQueue, OnlySoManyWaitAndThoseWhoseClientsHaveLeftMakeRoom) {
  TestEngine engine;
  std::atomic<bool> waits = true;
  const HttpReply reply{[](const HttpResponse&) {}, [&waits] { return waits.load(); }};
  QueryQueue queue(*engine, /*threads=*/0, {});
  const auto flood = [&] {
    for (int count = 0; count < 100'000; ++count) queue.submit(seq_of, reply);
  };
  EXPECT_THROW(flood(), HttpRefusal);
  EXPECT_GT(queue.waiting(), 1U);
  waits = false;
  queue.submit(seq_of, reply);
  EXPECT_EQ(queue.waiting(), 1U);
}

TEST(QueryQueue, RunsQueriesSideBySideAndLeavesNoneUnanswered) {
  TestEngine engine;
  std::latch both(2);
  EndlessQuery costly;
  std::array<QueryClient, 30> clients;
  {
    QueryQueue queue(*engine, 2, {});
    for (QueryClient& client : std::span(clients).first(2))
      queue.submit([&](const Reader&) { return both.arrive_and_wait(), HttpResponse(); }, client.reply());
    both.wait();
    queue.submit(costly.query(false), costly.reply());
    for (QueryClient& client : std::span(clients).subspan(2)) queue.submit(seq_of, client.reply());
  }
  EXPECT_EQ(costly.response().status, 503);
  for (QueryClient& client : clients) EXPECT_THAT(client.response().status, ::testing::AnyOf(200, 503));
}

}  // namespace
}  // namespace freshet::testing
