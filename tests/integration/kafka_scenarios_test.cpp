#include <fmt/format.h>
#include <sys/stat.h>

#include <atomic>
#include <list>
#include <thread>

#include "engine/engine.h"
#include "state/rocks_store.h"
#include "tests/integration/kafka_fixture.h"
#include "tests/support/http_client.h"
#include "tests/support/shop_stream.h"

namespace freshet::testing {
namespace {

struct ShopScene : KafkaScene {
  ShopScene() {
    events = shop_events(1, 300);
    for (const std::string& topic : {topics.input, items}) topics.create(topic);
  }

  void send_shop_events(std::size_t count) {
    std::vector<StoredRecord> records, rows;
    while (count-- > 0) {
      const Event& event = sent.emplace_back(events.at(sent.size()));
      const bool is_row = event.action == Action::kDescribeItem;
      (is_row ? rows : records)
          .push_back({std::string(key_of(event)), is_row ? catalogue_row(event) : encode_event(event)});
    }
    topics.produce(topics.input, records);
    topics.produce(items, rows);
  }
  void configure(const std::string& name, std::size_t variant) const {
    std::string text;
    for (const auto& [setting, value] : shop_scenarios(variant)) text += fmt::format("{} = \"{}\"\n", setting, value);
    dir.write(name + ".toml", text);
  }
  Words shop_service(const std::string& name, const Words& more) const {
    return service(Words{"--config", dir / (name + ".toml"), "--set", "kafka.items=" + items} + more, name);
  }
  ::testing::AssertionResult comes_to_publish(std::size_t variant) const {
    const ShopReference reference(shop_scenarios(variant), sent);
    return ::testing::AssertionResult(eventually([&] { return reference.differences(topics.lists()).empty(); }))
           << ::testing::PrintToString(reference.differences(topics.lists()));
  }
  // As of the state's last checkpoint.
  bool has_whole_report(const std::string& name) const {
    const auto store = open_rocks_store(dir / name, StateAccess::kRead, 8 * kMiB);
    Workers workers(1);
    const Engine engine(EngineSettings::from(Engine::stored_settings(*store).value_or(SettingValues())), *store,
                        workers);
    return engine.reader().outcomes(true) == ShopReference(engine.settings().scenarios, sent).outcomes;
  }

  const std::string items = topics.input + "-items";
};

TEST(KafkaScenarios, AReloadDropsNoQueryAndAWrongFileChangesNothing) {
  ShopScene scene;
  scene.send_shop_events(200);
  scene.configure("state", 0);
  Process service(scene.shop_service("state", {"--set", "http.listen=127.0.0.1:0"}));
  ASSERT_TRUE(scene.comes_to_publish(0)) << service.err();
  std::atomic<int> answered = 0, failed = 0;
  std::jthread client([&, port = http_port_in(service.err())](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2)))
      ++(http_get(port, "/v1/trending").status == 200 ? answered : failed);
  });

  scene.configure("state", 1);
  kill(service.id(), SIGHUP);
  EXPECT_TRUE(scene.comes_to_publish(1));
  for (const auto& [text, cause] :
       {std::pair("[scenarios", "state.toml, line 1"), {"scenarios.own.filter = 'price <'", "scenarios.own.filter"}}) {
    scene.dir.write("state.toml", text);
    kill(service.id(), SIGHUP);
    EXPECT_TRUE(service.says(cause)) << service.err();
  }
  scene.send_shop_events(100);
  EXPECT_TRUE(scene.comes_to_publish(1));
  scene.dir.write("state.toml", "memory = '1GiB'\nscenarios.recent.filter = 'prize < 5'");
  kill(service.id(), SIGHUP);
  EXPECT_TRUE(service.says("a change of memory takes a restart") && service.says("prize")) << service.err();
  std::filesystem::remove(scene.dir / "state.toml");
  ASSERT_EQ(mkfifo((scene.dir / "state.toml").c_str(), 0600), 0);
  kill(service.id(), SIGHUP);
  EXPECT_TRUE(service.says("stay as they were: --config is no regular file")) << service.err();

  client = {};
  EXPECT_GT(answered, 0);
  EXPECT_EQ(failed, 0);
  EXPECT_EQ(service.stop(SIGTERM).status, 0);
}

TEST(KafkaScenarios, AClusterFollowsOneInstancesReloadAndAgreesOnTheReport) {
  ShopScene scene;
  scene.send_shop_events(150);
  std::list<Process> instances;
  for (const char* name : {"ann", "bob"}) {
    scene.configure(name, 0);
    ASSERT_TRUE(instances.emplace_back(scene.shop_service(name, {"--set", "cluster.shards=2"})).says("took over"));
  }
  EXPECT_TRUE(scene.comes_to_publish(0));
  scene.configure("ann", 1);
  kill(instances.front().id(), SIGHUP);
  scene.send_shop_events(100);
  EXPECT_TRUE(scene.comes_to_publish(1));

  EXPECT_EQ(instances.back().stop(SIGTERM).status, 0);
  scene.send_shop_events(50);
  EXPECT_TRUE(scene.comes_to_publish(1));
  EXPECT_EQ(instances.front().stop(SIGTERM).status, 0);
  const Outcome outdated = Process(scene.shop_service("bob", {"--set", "cluster.shards=2", "--until-end"})).wait();
  EXPECT_THAT(outdated.err, HasSubstr("serving the cluster's scenarios"));
  EXPECT_TRUE(scene.comes_to_publish(1));
  for (const char* name : {"ann", "bob"}) EXPECT_TRUE(scene.has_whole_report(name)) << name;
}

}  // namespace
}  // namespace freshet::testing
