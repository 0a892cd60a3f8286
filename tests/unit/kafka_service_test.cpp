#include "app/runtime/kafka_service.h"

#include <gmock/gmock.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <future>
#include <numeric>

#include "connectors/kafka/event_producer.h"
#include "connectors/kafka/mock_cluster.h"
#include "engine/base/errors.h"
#include "tests/support/memory_store.h"
#include "tests/support/stream_check.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

constexpr std::int16_t kProduceRequest = 0;

// The service on a thread of its own, over the mock cluster.
class MockedService : public ::testing::Test {
 protected:
  MockedService() { topics.access = cluster.access(); }
  ~MockedService() override { service.stop(); }

  void send(std::size_t count) {
    events = churning_events(1, count, 400, 100);
    EventProducer producer(cluster.access(), {});
    for (const Event& event : events) producer.send(event);
    producer.flush();
  }
  void start() {
    running = std::async(std::launch::async, [this] { service.run(); });
  }
  std::uint64_t seq_by_query() {
    std::promise<std::uint64_t> seq;
    boost::asio::post(io, [&] { seq.set_value(engine.stats().seq); });
    return seq.get_future().get();
  }

  static Settings small_settings() {
    Settings small = Settings::from(stream_settings());
    small.memory_bytes = 128 * kMiB;
    small.max_batch_records = 100;
    return small;
  }

  Settings settings = small_settings();
  MockCluster cluster{settings.kafka};
  TestTopics topics{""};
  std::vector<Event> events;
  MemoryStore store;
  Workers workers{1};
  Engine engine{settings.engine, store, workers};
  boost::asio::io_context io;
  KafkaService service{io, {engine, store, workers, settings}, cluster.access(), "", {.accept_uncompacted = true}};
  std::future<void> running;
};

TEST_F(MockedService, AnswersQueriesReportsItsStatusAndStopsWhenAsked) {
  send(500);
  start();
  ASSERT_TRUE(eventually([&] { return service.status().records == 500 && service.status().unpublished_age == 0; }));
  EXPECT_EQ(seq_by_query(), 500);
  service.stop();
  running.get();
  const ServiceStatus status = service.status();
  EXPECT_EQ(status.phase, ServiceStatus::kStopped);
  EXPECT_EQ(status.lag, 0);
  EXPECT_EQ(std::reduce(status.delay.counts.begin(), status.delay.counts.end()), 500);
  EXPECT_EQ(status.published_lists, topics.size(topics.output));
  EXPECT_EQ(Engine(settings.engine, store, workers).stats().seq, 500);
  EXPECT_THAT(topic_differences(topics.lists(), events), ::testing::IsEmpty());
}

TEST_F(MockedService, StopsReadingWhileTheOutputIsBlocked) {
  // A backlog would publish nothing until it has been read. With rounds this large, the input is never one.
  settings.max_batch_records = 10'000;
  send(6000);
  const std::vector<rd_kafka_resp_err_t> errors(10'000, RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS);
  rd_kafka_mock_push_request_errors_array(cluster.get(), kProduceRequest, errors.size(), errors.data());
  start();
  ASSERT_TRUE(eventually([&] { return service.status().waiting_for == "Kafka to acknowledge the output"; }));
  EXPECT_LT(seq_by_query(), 6000);
  EXPECT_EQ(service.status().checkpoints, 0);

  rd_kafka_mock_clear_request_errors(cluster.get(), kProduceRequest);
  ASSERT_TRUE(eventually([&] { return service.status().records == 6000 && service.status().unpublished_age == 0; }));
  service.stop();
  running.get();
  EXPECT_THAT(topic_differences(topics.lists(), events), ::testing::IsEmpty());
}

TEST_F(MockedService, TakesNoCheckpointOverOutputThatWasRefused) {
  send(100);
  rd_kafka_mock_push_request_errors(cluster.get(), kProduceRequest, 1, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  EXPECT_THAT([&] { service.run(); }, ::testing::ThrowsMessage<FatalError>(::testing::HasSubstr("refused a record")));
  EXPECT_GT(engine.stats().seq, 0);
  EXPECT_EQ(Engine(settings.engine, store, workers).stats().seq, 0);
}

}  // namespace
}  // namespace freshet::testing
