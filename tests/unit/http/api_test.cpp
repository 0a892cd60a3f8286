#include <list>

#include "app/api/answers.h"
#include "connectors/formats/list_json.h"
#include "tests/support/api_scene.h"
#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string as_published(const List& list) {
  EXPECT_FALSE(list.entries.empty());
  std::string json;
  encode_list(list, json);
  return json;
}

TEST(Api, ListsAreTheEnginesInTheTopicsShape) {
  ApiScene scene;
  const Reader reader = scene.engine.reader();
  EXPECT_EQ(scene.get("/v1/users/u0/recommendations").body, as_published(reader.recommend({.user = "u0"}).list));
  EXPECT_EQ(scene.get("/v1/users/u0/neighbors").body, as_published(reader.list({ListKind::kUserNeighbors, "u0"})));
  EXPECT_EQ(scene.get("/v1/items/i3/neighbors?k=2&offset=1&exclude=i4,i5&exclude=i2").body,
            as_published(reader.list({ListKind::kItemNeighbors, "i3"}, {2, 1, "", {"i4", "i5", "i2"}})));
  EXPECT_EQ(scene.get("/v1/trending?tag=late+night").body,
            as_published(reader.list({ListKind::kTrending, "all"}, {.tag = "late night"})));
  EXPECT_EQ(scene.post("/v1/recommendations?offset=1", R"({"items":["i1",99,"i2"],"k":2,"exclude":["i3"]})").body,
            as_published(reader.recommend({.items = {"i1", "99", "i2"}, .filter = {2, 1, "", {"i3"}}}).list));
  const UserItem pair{"u0", "i6"};
  EXPECT_EQ(scene.get("/v1/predict?user=u0&item=i6").body,
            encode_prediction(pair, reader.predict({&pair, 1}).front(), false));
  EXPECT_THAT(scene.get("/v1/trending?offset=1000&k=500").body, HasSubstr(R"("list":[]})"));
}

TEST(Api, StrangersGetTrendingMarkedAsSuch) {
  ApiScene scene;
  EXPECT_THAT(
      scene.get("/v1/users/nobody/recommendations?exclude=i3").body,
      AllOf(HasSubstr(R"("kind":"trending")"), HasSubstr(R"(],"scenario":"default","fallback":"unknown_user"})"),
            HasSubstr("i4"), Not(HasSubstr("i3"))));
  EXPECT_THAT(scene.post("/v1/recommendations", R"({"items":[]})").body, HasSubstr(R"("fallback":"unknown_items")"));
  scene.apply({{.action = Action::kDescribeItem,
                .item = "new",
                .details = std::make_shared<ItemDetails>(ItemDetails{.title = "New"})}});
  EXPECT_THAT(scene.post("/v1/recommendations", R"({"items":["new"]})").body, Not(HasSubstr("fallback")));
  EXPECT_EQ(scene.get("/v1/items/nothing/neighbors").status, 404);
  EXPECT_EQ(scene.get("/v1/users/nobody/neighbors").status, 404);
}

TEST(Api, IdsMayHoldAnyCharacter) {
  ApiScene scene;
  const std::string odd("a/b?c%d+e, \"é\0", 15), encoded = "a%2Fb%3Fc%25d%2Be%2C%20%22%C3%A9%00";
  scene.apply({{.user = odd, .item = odd}, {.user = "x+y", .item = "i1"}});
  const auto names_it = HasSubstr(R"("id":)" + json_string(odd));
  EXPECT_THAT(scene.get("/v1/users/" + encoded + "/recommendations").body, names_it);
  EXPECT_THAT(scene.get("/v1/users/x+y/recommendations").body, HasSubstr(R"("id":"x+y")"));
  EXPECT_THAT(scene.get("/v1/trending").body, names_it);
  EXPECT_THAT(scene.get("/v1/trending?exclude=" + encoded).body, Not(names_it));
}

TEST(HttpTarget, SplitsBeforeItDecodesAndTakesWhatClientsLeaveUnescaped) {
  EXPECT_EQ(HttpTarget("/").segments(), Words{""});
  EXPECT_EQ(HttpTarget("/?").segments(), Words{""});
  EXPECT_EQ(HttpTarget("//a/../b/").segments(), (Words{"", "a", "..", "b", ""}));
  const HttpTarget target("/é|[x]/a+b%2Fc?&tag=a+b=c|{é}?&&flag&ids=1,,2%2C3&ids=4");
  EXPECT_EQ(target.segments(), (Words{"é|[x]", "a+b/c"}));
  EXPECT_EQ(target.value("tag"), "a b=c|{é}?");
  EXPECT_TRUE(target.has("flag"));
  EXPECT_EQ(target.values("ids"), (Words{"1", "2,3", "4"}));
  EXPECT_NO_THROW(target.allow_only({"tag", "flag", "ids"}));
  for (const char* broken : {"", "a", "/%", "/%4", "/a%zz", "/?a=%", "/?a=%4", "/?%g0=1", "/\xff"})
    EXPECT_THROW(HttpTarget{broken}, HttpRefusal) << broken;
}

TEST(Api, BadQuestionsAreToldWhy) {
  ApiScene scene;
  const auto refused = [](const HttpAnswer& answer, int status, const std::string& cause) {
    EXPECT_EQ(answer.status, status) << cause;
    EXPECT_THAT(answer.body, HasSubstr(cause));
  };
  for (const char* k : {"0", "501", "-1", "2.5", "", "99999999999999999999999"})
    refused(scene.get(std::string("/v1/trending?k=") + k), 400, "from 1 to 500");
  refused(scene.get("/v1/trending?offset=1001"), 400, "from 0 to 1000");
  refused(scene.get("/v1/trending?tag=a&tag=b"), 400, "only once");
  refused(scene.get("/v1/trending?limit=3"), 400, "unknown parameter 'limit'");
  refused(scene.get("/v1/users/100%/recommendations"), 400, "%25");
  refused(scene.get("/v1/users/%FF/recommendations"), 400, "UTF-8");
  refused(scene.get("/v1/users/" + std::string(257, 'x') + "/recommendations"), 400, "256 bytes");
  refused(scene.get("/v1/predict?user=u0"), 400, "item must be given");
  refused(scene.get("/v1/users/a/b/recommendations"), 404, "%2F");
  refused(scene.get("/v1/recommendations"), 405, "POST");
  refused(scene.post("/demo/clicks", R"({"user":"u0","item":"i7"})"), 405, "GET");
  refused(scene.post("/v1/recommendations", std::string(5000, '[')), 400, "not JSON");
  refused(scene.post("/v1/recommendations", R"({"items":"i1"})"), 400, "array");
  refused(scene.post("/v1/recommendations", R"({"items":[],"users":"u0"})"), 400, "unknown field 'users'");
  std::string basket = R"({"items":[0)";
  for (std::size_t item = 0; item < kLargestBasket; ++item) basket += ",1";
  refused(scene.post("/v1/recommendations", basket + "]}"), 400, "at most 200");
}

// It is outside the suite Api, which also runs under ThreadSanitizer, where filling this state takes minutes.
TEST(ApiOnALargeState, UserNeighboursNeedTheirSetting) {
  ApiScene scene({.port = 0}, {{"publish.kinds", "none"},
                               {"recommend.model", "trending"},
                               {"ncf.model", "off"},
                               {"neighbors.max_history", "2"}});
  std::vector<Event> events(kMostCellsForOnDemandUserNeighbors);
  for (std::size_t at = 0; at < events.size(); ++at)
    events[at] = {.user = std::to_string(at / 100), .item = std::to_string(at % 100)};
  scene.apply(events);
  const HttpAnswer answer = scene.get("/v1/users/u0/neighbors");
  EXPECT_EQ(answer.status, 409);
  EXPECT_THAT(answer.body, HasSubstr("user_neighbors to publish.kinds"));
}

TEST(Api, WithoutATokenOnlyThisMachinesOwnPagesMayAsk) {
  ApiScene scene;
  for (const char* host : {"localhost:1", "127.0.0.1:8470", "[::1]", "[::1]:80"})
    EXPECT_EQ(scene.get("/v1/trending", {{"Host", host}}).status, 200) << host;
  for (const char* host : {"", "shop.example", "127.0.0.1.shop.example:8470", "localhost.shop.example"})
    EXPECT_EQ(scene.get("/v1/trending", {{"Host", host}}).status, 403) << host;
  EXPECT_EQ(scene.get("/v1/trending", {{"Sec-Fetch-Site", "cross-site"}}).status, 403);
  EXPECT_EQ(scene.get("/", {{"Sec-Fetch-Site", "cross-site"}}).status, 200);

  const auto post = [&](const Headers& headers) {
    return scene.post("/v1/recommendations", R"({"items":[]})", headers).status;
  };
  EXPECT_EQ(post({{"Origin", "http://localhost"}}), 200);
  EXPECT_EQ(post({{"Origin", "http://localhost:3000"}}), 403);
  EXPECT_EQ(post({{"Sec-Fetch-Site", "same-site"}}), 403);
  EXPECT_EQ(post({{"Content-Type", "text/plain"}}), 415);
}

TEST(Api, ATokenGuardsAllDataButNoProbe) {
  ApiScene scene({.port = 0, .token = "0123456789abcdef"});
  for (const char* target : {"/v1/trending", "/metrics", "/dashboard/status", "/dashboard/user?id=u0"}) {
    for (const char* given : {"", "Bearer", "Bearer 0123456789abcde", "Bearer 0123456789abcdef0", "0123456789abcdef"})
      EXPECT_EQ(scene.get(target, {{"Authorization", given}}).status, 401) << target << given;
    EXPECT_EQ(scene.get(target, {{"Authorization", "bearer 0123456789abcdef"}, {"Host", "lists.example"}}).status, 200);
  }
  for (const char* target : {"/livez", "/healthz", "/readyz", "/", "/dashboard.js"})
    EXPECT_EQ(scene.get(target).status, 200);
}

TEST(Api, ProbesAndMetricsNeedNoEngine) {
  ApiScene scene;
  const StuckEngine stuck(scene.engine);
  const auto probes = [&](const ServiceStatus& status) {
    scene.set_status(status);
    const HttpAnswer health = http_get(scene.port, "/healthz"), readiness = http_get(scene.port, "/readyz");
    return std::to_string(health.status) + " " + std::to_string(readiness.status) + " " + readiness.body;
  };
  constexpr auto kRunning = ServiceStatus::kRunning;
  EXPECT_EQ(probes({}), R"(200 503 {"status":"starting"})");
  EXPECT_EQ(probes({.phase = kRunning}), R"(200 503 {"status":"catching_up"})");
  EXPECT_EQ(probes({.phase = kRunning, .caught_up = true}), R"(200 200 {"status":"ok"})");
  EXPECT_EQ(probes({.phase = kRunning, .waiting_for = "Kafka", .caught_up = true}), R"(503 200 {"status":"ok"})");
  EXPECT_EQ(http_get(scene.port, "/healthz").body, R"({"status":"waiting"})");
  EXPECT_THAT(http_get(scene.port, "/metrics").body, HasSubstr("\nfreshet_rejecting 0\n"));
  EXPECT_THAT(http_get(scene.port, "/metrics").body, HasSubstr("\nfreshet_waiting 1\n"));
  EXPECT_EQ(probes({.waiting_for = "Kafka", .engine = {.seq = 9}}), R"(503 200 {"status":"ok"})");
  EXPECT_EQ(probes({.waiting_for = "Kafka"}), R"(503 503 {"status":"starting"})");
  EXPECT_EQ(probes({.phase = kRunning, .heartbeat_age = 6 * kSecond}), R"(200 503 {"status":"catching_up"})");
  EXPECT_EQ(probes({.phase = kRunning, .caught_up = true, .heartbeat_age = 6 * kSecond}),
            R"(200 503 {"status":"stalled"})");
  EXPECT_EQ(probes({.phase = kRunning, .heartbeat_age = kMinute}), R"(503 503 {"status":"stalled"})");
  EXPECT_EQ(http_get(scene.port, "/livez").status, 503);
  EXPECT_EQ(probes({.phase = kRunning, .caught_up = true, .rejects = {.alarm = "private"}}),
            R"(503 200 {"status":"ok"})");
  EXPECT_EQ(http_get(scene.port, "/healthz").body, R"({"status":"rejecting"})");
  EXPECT_EQ(http_get(scene.port, "/livez").status, 200);

  scene.set_status({.lag = 7,
                    .records = 12'000'000'000,
                    .rejects = {.by_cause = {0, 3}},
                    .delay = {.counts = {1, 2}},
                    .engine = {.too_old = 4, .just_erased = 5, .too_late_to_report = 6}});
  EXPECT_THAT(
      http_get(scene.port, "/metrics").body,
      AllOf(HasSubstr("\nfreshet_lag_records 7\n"), HasSubstr(R"(rejects_total{reason="too_large"} 3)"),
            HasSubstr(R"(_bucket{le="0.005"} 3)"), HasSubstr("freshet_delay_seconds_count 3"),
            HasSubstr("\nfreshet_too_old_events_total 4\n"), HasSubstr(R"(_bucket{le="+Inf"} 3)"),
            HasSubstr("\nfreshet_just_erased_events_total 5\n"), HasSubstr("\nfreshet_unreported_events_total 6\n"),
            HasSubstr("\nfreshet_records_total 12000000000\n")));

  ServiceStatus earning{.outcomes = std::make_shared<Outcomes>(
                            Outcomes{.scenarios = {{"a\"b", {.total = {.revenue = 125'000, .clicks = 3}}}},
                                     .experiments = {{"trial", {{"home", {.total = {.users = 5}}}}}}})};
  for (const Time turn : {20 * kMillisecond, 21 * kMillisecond, kMinute}) earning.turns.add(turn);
  scene.set_status(earning);
  EXPECT_THAT(scene.get("/metrics").body, AllOf(HasSubstr(R"(freshet_scenario_revenue{scenario="a\"b"} 12.5)"),
                                                HasSubstr(R"(freshet_arm_users{experiment="trial",arm="home"} 5)"),
                                                HasSubstr(R"(freshet_loop_turn_seconds_bucket{le="0.02"} 1)"),
                                                HasSubstr("freshet_loop_turn_seconds_count 3")));
  scene.serving.reset();
  EXPECT_EQ(probes({}), R"(200 503 {"status":"stopping"})");
  EXPECT_EQ(http_get(scene.port, "/v1/trending").status, 503);
}

TEST(Api, SlowClientsCannotStarveTheProbes) {
  ApiScene scene({.port = 0, .max_connections = 2, .timeout = kMinute});
  const StuckEngine stuck(scene.engine);
  // These two hold their connections for good.
  std::list<HttpClient> clients;
  while (clients.size() < 2) clients.emplace_back(scene.port).request("GET", "/v1/trending");
  ASSERT_TRUE(eventually([&] { return http_get(scene.port, "/metrics").status == 503; }));
  while (clients.size() < 200) clients.emplace_back(scene.port).send("GET /livez HT");
  for (const char* target : {"/livez", "/healthz", "/readyz?from=kubelet"})
    EXPECT_EQ(http_get(scene.port, target).status, 200) << target;
  EXPECT_THAT(http_get(scene.port, "/v1/trending").body, HasSubstr("http.max_connections"));
}

TEST(Api, QueriesOnSeveralThreadsSeeWholeRounds) {
  ApiScene scene({.port = 0, .timeout = kMinute});
  scene.apply(small_shop());
  std::atomic<int> answers = 0;
  std::vector<std::jthread> clients;
  for (const char* target : {"/v1/users/u0/recommendations?filter=price%3E11", "/v1/users/pair/events", "/v1/report",
                             "/dashboard/item?id=mug&scenario=similar"}) {
    clients.emplace_back([&, target](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++answers) {
        const HttpAnswer answer = scene.get(target);
        ASSERT_EQ(answer.status, 200) << answer.body;
        ASSERT_EQ(std::ranges::count(answer.body, '\n') % 2, 0);
      }
    });
  }
  for (int round = 0; round < 50 || (answers < 100 && !HasFailure()); ++round) {
    const std::string item = std::to_string(round % 100);
    scene.apply({{.user = "pair", .item = "a" + item}, {.user = "pair", .item = "b" + item}});
    if (round % 10 == 0) scene.engine.checkpoint();
  }
}

TEST(Api, NoQuerySeesAnEngineThatFailedAndTheOwnerIsTold) {
  struct FailingSink : ListSink {
    void publish(std::span<const List>) override { throw FatalError("the topic is gone"); }
  } sink;
  ApiScene scene;
  EXPECT_THROW(scene.engine.apply({{{.user = "u0", .item = "i7"}}, 1}, sink), FatalError);
  EXPECT_EQ(scene.get("/v1/trending").status, 503);
  EXPECT_THROW(scene.io.run(), FatalError);
}

}  // namespace
}  // namespace freshet::testing
