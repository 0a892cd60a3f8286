#include "connectors/http/server.h"

#include <gmock/gmock.h>

#include <future>

#include <list>
#include <optional>

#include "connectors/http/guard.h"
#include "tests/support/http_client.h"
#include "tests/support/process.h"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

// Echoes the body or else the target; never answers /never, and answers /large with more than a socket holds.
struct EchoServer {
  explicit EchoServer(const HttpSettings& settings = {.port = 0})
      : server(settings, [](const HttpRequest& request, const HttpReply& reply, const HttpCounts&) {
          if (request.target == "/large") return reply.send({200, std::string(32 * kMiB, 'x')});
          if (request.target != "/never") reply.send({200, request.body.empty() ? request.target : request.body});
        }) {}

  HttpServer server;
  int port = server.port();
};

HttpSettings http_settings_of(const SettingValues& values) {
  HttpSettings settings;
  SettingTable table;
  settings.bind(table);
  for (const auto& [name, text] : values) table.set(name, text);
  return settings;
}

TEST(HttpServer, AnswersPipelinedRequestsInOrderAndHeadWithoutABody) {
  const EchoServer echo;
  HttpClient client(echo.port);
  client.send("GET /a HTTP/1.1\r\n\r\nHEAD /bb HTTP/1.1\r\n\r\nGET /c HTTP/1.0\r\n\r\n");
  EXPECT_EQ(client.receive().body, "/a");
  EXPECT_THAT(client.receive(false).head, HasSubstr("Content-Length: 3"));
  EXPECT_EQ(client.receive().body, "/c");
  EXPECT_EQ(client.receive().status, 0);
}

TEST(HttpServer, TakesAWholeUrlAsTheTargetAndDatesItsAnswers) {
  const HttpServer server({.port = 0}, [](const HttpRequest& request, const HttpReply& reply, const HttpCounts&) {
    reply.send({200, request.host + " " + request.target});
  });
  EXPECT_EQ(http_get(server.port(), "http://shop.example:81/a?b=/c").body, "shop.example:81 /a?b=/c");
  EXPECT_EQ(http_get(server.port(), "HTTPS://shop.example?b").body, "shop.example /?b");
  EXPECT_EQ(http_get(server.port(), "http://[::1]").body, "[::1] /");
  EXPECT_THAT(http_get(server.port(), "/").head,
              ::testing::ContainsRegex("Date: [A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} 2[0-9]{3} [0-9:]{8} GMT"));
}

TEST(HttpServer, ServesTwoConnectionsAtOnce) {
  std::promise<void> first_arrived, second_arrived;
  const std::future<void> has_first = first_arrived.get_future(), has_second = second_arrived.get_future();
  const HttpServer server({.port = 0}, [&](const HttpRequest& request, const HttpReply& reply, const HttpCounts&) {
    (request.target == "/first" ? first_arrived : second_arrived).set_value();
    const bool met =
        request.target != "/first" || has_second.wait_for(std::chrono::minutes(1)) == std::future_status::ready;
    reply.send({200, met ? "met" : "alone"});
  });
  HttpClient first(server.port());
  first.request("GET", "/first");
  has_first.wait();
  EXPECT_EQ(http_get(server.port(), "/second").status, 200);
  EXPECT_EQ(first.receive().body, "met");
}

TEST(HttpServer, TellsWhenAClientHasHungUp) {
  std::promise<HttpReply> asked;
  const HttpServer server({.port = 0, .timeout = kMinute}, [&](const HttpRequest&, const HttpReply& reply,
                                                               const HttpCounts&) { asked.set_value(reply); });
  std::optional<HttpClient> client(server.port());
  client->request("GET", "/");
  const HttpReply reply = asked.get_future().get();
  EXPECT_FALSE(reply.has_hung_up());
  client.reset();
  EXPECT_TRUE(eventually(reply.has_hung_up));
  EXPECT_TRUE(reply.awaited()) << "an event that was posted must still be written";
}

TEST(HttpServer, TakesChunkedBodiesAndThoseThatWaitForLeave) {
  const EchoServer echo;
  HttpClient client(echo.port);
  client.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");
  EXPECT_EQ(client.receive().status, 100);
  client.send("2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
  EXPECT_EQ(client.receive().body, "abc");
}

TEST(HttpServer, RefusesWhatIsTooLargeOrMalformed) {
  const EchoServer echo;
  EXPECT_EQ(http_post(echo.port, "/", std::string(kMaxHttpBodyBytes, 'x')).status, 200);
  EXPECT_EQ(http_post(echo.port, "/", std::string(kMaxHttpBodyBytes + 1, 'x')).status, 413);
  EXPECT_EQ(http_post(echo.port, "/", std::string(4 * kMiB, 'x')).status, 413);
  EXPECT_EQ(http_get(echo.port, "/" + std::string(kMaxHttpHeadBytes, 'x')).status, 431);
  HttpClient client(echo.port);
  client.send("hello there\r\n\r\n");
  EXPECT_EQ(client.receive().status, 400);
}

TEST(HttpServer, LargeBodiesShareTheirRoom) {
  const EchoServer echo({.port = 0, .timeout = kMinute});
  const std::string large(kSmallHttpBodyBytes + 1, 'x');
  std::list<HttpClient> clients;
  while (clients.size() < kRoomForLargeHttpBodies / kMaxHttpBodyBytes) {
    clients.emplace_back(echo.port).send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1048576\r\n\r\n");
    ASSERT_EQ(clients.back().receive().status, 100);
  }
  EXPECT_EQ(http_post(echo.port, "/", large).status, 503);
  EXPECT_EQ(http_post(echo.port, "/", "small").status, 200);
  clients.pop_back();
  EXPECT_TRUE(eventually([&] { return http_post(echo.port, "/", large).status == 200; }));
}

TEST(HttpServer, EveryStageHasADeadline) {
  const EchoServer echo({.port = 0, .timeout = 300 * kMillisecond});
  HttpClient silent(echo.port), halting(echo.port), unanswered(echo.port);
  halting.send("GET / HT");
  unanswered.request("GET", "/never");
  EXPECT_EQ(silent.receive().status, 0);
  EXPECT_EQ(halting.receive().status, 0);
  EXPECT_EQ(unanswered.receive().status, 503);
}

TEST(HttpServer, AClientThatDoesNotReadHoldsUpNoOther) {
  const EchoServer echo({.port = 0, .timeout = kMinute});
  const HttpClient deaf(echo.port);
  deaf.request("GET", "/large");
  EXPECT_EQ(http_get(echo.port, "/next").body, "/next");
}

TEST(HttpServer, AtTheLimitRefusesUnlessAnIdleConnectionCanGo) {
  const EchoServer echo({.port = 0, .max_connections = 2, .timeout = kMinute});
  HttpClient busy(echo.port), idle(echo.port);
  busy.request("GET", "/never");
  std::optional<HttpClient> newcomer;
  ASSERT_TRUE(eventually([&] {
    newcomer.emplace(echo.port).send("GET /in HTTP/1.1\r\n\r\nGET /never HTTP/1.1\r\n\r\n");
    return newcomer->receive().body == "/in";
  }));
  EXPECT_EQ(idle.receive().status, 0);
  EXPECT_THAT(http_get(echo.port, "/").body, HasSubstr("http.max_connections"));
}

TEST(HttpServer, NamesABusyPort) {
  const EchoServer echo;
  EXPECT_THROW(EchoServer({.port = echo.server.port()}), PortInUse);
}

TEST(HttpSettings, ReadsAddressesAndKeepsTheTokenToItself) {
  for (const char* text : {"off", "0.0.0.0:80", "[::1]:0"})
    EXPECT_EQ(http_settings_of({{"http.listen", text}}).listen(), text);
  EXPECT_EQ(http_settings_of({{"http.listen", "LocalHost:9"}}).listen(), "127.0.0.1:9");
  for (const char* text : {"", "8470", ":8470", "127.0.0.1", "127.0.0.1:65536", "shop.example:80", "::1:80"})
    EXPECT_THROW(http_settings_of({{"http.listen", text}}), UsageError) << text;

  HttpSettings settings{.token = "0123456789abcdef"};
  SettingTable table;
  settings.bind(table);
  EXPECT_EQ(table.values().at("http.token"), "");
}

TEST(HttpGuard, WantsASoundTokenBeyondLoopback) {
  EXPECT_NO_THROW(HttpGuard({.address = "::1"}));
  EXPECT_NO_THROW(HttpGuard({.address = "0.0.0.0", .token = "0123456789abcdef"}));
  EXPECT_THROW(HttpGuard({.address = "0.0.0.0"}), UsageError);
  EXPECT_THROW(HttpGuard({.address = "::"}), UsageError);
  EXPECT_THROW(HttpGuard({.token = "short"}), UsageError);
}

}  // namespace
}  // namespace freshet::testing
