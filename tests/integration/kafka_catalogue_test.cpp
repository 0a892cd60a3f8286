#include "tests/integration/kafka_fixture.h"
#include "tests/support/fake_registry.h"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;

struct CatalogueScene : KafkaScene {
  CatalogueScene() {
    topics.create(topics.input);
    topics.produce(topics.input,
                   {{"ann", R"({"user":"ann","item":"mug"})"}, {"ann", R"({"user":"ann","item":"cup"})"}});
  }
  // The items that the output calls unavailable after a run.
  Words unavailable_after(const Words& more) const {
    const Outcome outcome = drain(more);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    Words found;
    for (const auto& [key, list] : topics.lists()) {
      if (key.starts_with("unavailable:")) found.push_back(key.substr(key.find(':') + 1));
    }
    return found;
  }

  const std::string items = topics.input + "-items";
  const Words flags = {"--set", "kafka.items=" + items};
};

TEST(KafkaCatalogue, RowsAndTombstonesTakeEffectOnceAndAreRemembered) {
  const CatalogueScene scene;
  const TestTopics& topics = scene.topics;
  Process waiting(scene.service(scene.flags));
  ASSERT_TRUE(waiting.says("or set kafka.items")) << waiting.err();
  waiting.stop(SIGTERM);
  topics.create(scene.items, {{"cleanup.policy", "compact"}});
  topics.produce(scene.items, {{"mug", R"({"title":"Mug","stock":0})"},
                               {"cup", R"({"title":"Cup","stock":1})"},
                               {"cup", std::nullopt},
                               {"jug", "not a row"}});
  EXPECT_THAT(scene.unavailable_after(scene.flags), ElementsAre("cup"));
  EXPECT_EQ(topics.read(topics.dead_letters).at(0).headers.at("freshet.topic"), scene.items);

  topics.produce(scene.items, {{"cup", R"({"stock":2})"}});
  EXPECT_THAT(scene.unavailable_after(scene.flags), IsEmpty());
  EXPECT_EQ(scene.stored_seq(), 7);

  const Words by_stock = scene.flags + Words{"--set", "items.available=stock"};
  EXPECT_THAT(scene.unavailable_after(by_stock + Words{"--rewind", "1970-01-01"}), ElementsAre("mug"));
  EXPECT_THAT(scene.drain(scene.flags).err, HasSubstr("no longer given: items.available=stock"));
  EXPECT_THAT(scene.drain().err, HasSubstr("no longer given: kafka.items=" + scene.items));
  EXPECT_EQ(scene.drain({"--set", "kafka.items=" + topics.input}).status, 2);
  EXPECT_THAT(run_freshet(Words{"replay", "--out", "-"} + topics.flags() + by_stock).out,
              HasSubstr(R"("kind":"unavailable","id":"mug")"));
}

TEST(KafkaCatalogue, SendPutsEachFileOnTheTopicAsAWhole) {
  const CatalogueScene scene;
  const auto send = [&scene](const std::string& rows) {
    const Words file = {"send", "--items", scene.dir.write("items.csv", rows)};
    const Outcome outcome = run_freshet(file + scene.topics.flags() + scene.flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  };
  send("sku,title,sale\nmug,Mug,true\ncup,Cup,true\n");
  EXPECT_THAT(scene.unavailable_after(scene.flags), IsEmpty());
  send("sku,title\nmug,Mug\n");
  EXPECT_THAT(scene.unavailable_after(scene.flags), ElementsAre("cup"));
  std::string records;
  for (const auto& record : scene.topics.read(scene.items)) records += record.value.value_or("");
  EXPECT_THAT(records, HasSubstr(R"("sale":null)"));
}

TEST(KafkaCatalogue, TheFileIsReadAgainOnSighupAndABadOneChangesNothing) {
  const CatalogueScene scene;
  Process service(scene.service({"--items", scene.dir.write("items.csv", "sku,title\nmug,Mug\ncup,Cup\n")}));
  ASSERT_TRUE(eventually([&scene] { return !scene.topics.lists().empty(); })) << service.err();
  scene.dir.write("items.csv", "<?xml version=\"1.0\"?>\n");
  kill(service.id(), SIGHUP);
  ASSERT_TRUE(service.says("the catalogue stays as it was")) << service.err();
  const Words file = {"--items", scene.dir.write("items.csv", "sku,title\nmug,Mug\n")};
  kill(service.id(), SIGHUP);
  ASSERT_TRUE(service.says("loaded the catalogue")) << service.err();
  service.stop(SIGTERM);
  EXPECT_THAT(scene.unavailable_after(file), ElementsAre("cup"));
}

TEST(KafkaCatalogue, AClusterReadsAvroAndProtobufRowsUnderOneSetOfRules) {
  const CatalogueScene scene;
  FakeRegistry registry;
  registry.answer("/schemas/ids/1", 200,
                  schema_reply(R"({"type":"record","name":"Row","fields":[{"name":"stock","type":"int"}]})"));
  registry.answer(
      "/schemas/ids/2", 200,
      schema_reply(R"(syntax = "proto3"; message Row { int32 stock = 1; })", R"(,"schemaType":"PROTOBUF")"));
  scene.topics.create(scene.items);
  // Each has a stock of 0.
  scene.topics.produce(scene.items, {{"mug", std::string("\0\0\0\0\1\0", 6)}, {"cup", std::string("\0\0\0\0\2\0", 6)}});
  const Words cluster =
      scene.flags + Words{"--set", "cluster.shards=1", "--set", "input.registry.url=" + registry.url()};
  EXPECT_THAT(scene.unavailable_after(cluster + Words{"--set", "items.available=stock"}), ElementsAre("cup", "mug"));
  EXPECT_TRUE(is_refused(scene.drain(cluster, "other"), {"items.available is '' here and 'stock' there"}));
}

}  // namespace
}  // namespace freshet::testing
