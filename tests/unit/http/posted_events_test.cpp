#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "connectors/formats/limits.h"
#include "connectors/kafka/mock_cluster.h"
#include "tests/support/api_scene.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class PostedEvents : public ::testing::Test {
 protected:
  PostedEvents() { topics.access = cluster.access(); }

  MockCluster cluster{{.partitions = 1}};
  TestTopics topics{""};
  const std::string view = R"({"user":"kim","item":"p7","type":"view"})";
};

TEST_F(PostedEvents, AreRefusedUnlessTheSettingAndTheTokenAllowThem) {
  EXPECT_THAT(ApiScene({.port = 0}, {}, cluster.access()).post("/v1/events", view).body,
              HasSubstr("http.accept_events"));
  const ApiScene scene({.port = 0, .token = "0123456789abcdef", .accept_events = true}, {}, cluster.access());
  EXPECT_EQ(scene.post("/v1/events", view).status, 401);
  const Headers as_form = {{"Authorization", "Bearer 0123456789abcdef"}, {"Content-Type", "text/plain"}};
  EXPECT_EQ(scene.post("/v1/events", view, as_form).status, 415);
  EXPECT_EQ(topics.size(topics.input), 0);
}

TEST_F(PostedEvents, AreReadAsOtherInputAndWrittenWholeOrNotAtAll) {
  const ApiScene scene({.port = 0, .accept_events = true, .timeout = kMinute}, {{"input.item", "sku"}},
                       cluster.access());
  const HttpAnswer bad =
      scene.post("/v1/events", R"([{"user":"kim","sku":"p1"},{"user":"kim","sku":"p2","rating":"x"}])");
  EXPECT_EQ(bad.status, 400);
  EXPECT_THAT(bad.body, HasSubstr(R"("reason":"bad_rating")"));
  std::string many = "[";
  for (std::size_t count = 0; count <= kMaxEventsPerRecord; ++count) many += R"({"user":1,"sku":2},)";
  many.back() = ']';
  EXPECT_EQ(scene.post("/v1/events", many).status, 413);
  for (const char* broken : {"", "{", "null"}) EXPECT_EQ(scene.post("/v1/events", broken).status, 400) << broken;

  const HttpAnswer good =
      scene.post("/v1/events", R"([{"alias":"a17","sku":"p7"}, {"type":"identify","user":"kim","alias":"a17"}])");
  EXPECT_EQ(good.status, 202);
  EXPECT_EQ(good.body, R"({"events":2})");
  const std::vector<StoredRecord> records = topics.read(topics.input);
  ASSERT_EQ(records.size(), 2);
  EXPECT_THAT(*records[0].value, AllOf(HasSubstr(R"("item":"p7")"), HasSubstr(R"("time":)")));
  for (const StoredRecord& record : records) EXPECT_EQ(record.key, "a17");
}

TEST_F(PostedEvents, AreNotAcceptedWhileKafkaIsAwayOrRefusesThem) {
  const ApiScene scene({.port = 0, .accept_events = true, .timeout = kSecond}, {}, cluster.access());
  const auto is_accepted = [&] { return scene.post("/v1/events", view).status == 202; };
  ASSERT_TRUE(eventually(is_accepted));
  rd_kafka_mock_push_request_errors(cluster.get(), 0, 1, RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
  EXPECT_EQ(scene.post("/v1/events", view).status, 503);
  ASSERT_TRUE(eventually(is_accepted));
  rd_kafka_mock_broker_set_down(cluster.get(), 1);
  EXPECT_EQ(scene.post("/v1/events", view).status, 503);
  rd_kafka_mock_broker_set_up(cluster.get(), 1);
  EXPECT_TRUE(eventually(is_accepted));
}

}  // namespace
}  // namespace freshet::testing
