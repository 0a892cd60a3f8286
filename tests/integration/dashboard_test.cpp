#include <gmock/gmock.h>

#include <csignal>

#include "connectors/formats/event_json.h"
#include "tests/integration/browser.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

TEST(Dashboard, OpensWithTheTokenFollowsClicksAndKeepsTextAsText) {
  const std::string markup = "<b>Night</b> & <img src=x>", odd_id = "a/b?c=#<i>", token = "0123456789abcdef";
  const auto title = std::make_shared<ItemDetails>(ItemDetails{.title = markup});
  std::string log = encode_event({.action = Action::kDescribeItem, .item = odd_id, .details = title}) + "\n";
  for (int user = 0; user < 6; ++user) {
    log += encode_event({.user = "u" + std::to_string(user), .item = odd_id}) + "\n";
    if (user < 3) log += encode_event({.user = "u" + std::to_string(user), .item = "sequel"}) + "\n";
  }
  Process demo(
      freshet_command({"demo", "-", "--serve", "--set", "http.listen=127.0.0.1:0", "--set", "http.token=" + token}),
      log);
  ASSERT_TRUE(eventually([&] { return demo.out().find("Still serving") != std::string::npos; })) << demo.err();
  const std::string shown = demo.out();

  Browser browser;
  browser.open("http://127.0.0.1:" + std::to_string(http_port_in(shown)) + "/");
  ASSERT_TRUE(browser.comes_to_show("#state", "locked"));
  browser.type("#token", "a guess\n");
  ASSERT_TRUE(browser.comes_to_show("#token-problem", "not the token"));
  EXPECT_THAT(browser.errors(), ::testing::HasSubstr("401"));
  browser.type("#token", token + "\n");
  ASSERT_TRUE(browser.comes_to_show("#trending li", markup));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('main b, main i, main img').length"), "0");

  browser.click("#trending li .main");
  EXPECT_TRUE(browser.comes_to_show("#history", markup));
  EXPECT_TRUE(browser.comes_to_show("#answer li", "sequel"));
  EXPECT_TRUE(browser.comes_to_show("#answer li small", markup));
  EXPECT_TRUE(browser.comes_to_show("#records", "11"));  // The click came as a record.
  EXPECT_NE(browser.evaluate("document.querySelector('#rate .line').points.length"), "0");

  browser.click("#history li .similar");
  EXPECT_TRUE(browser.comes_to_show("#answer", "3 users in common"));
  EXPECT_EQ(browser.evaluate("document.querySelector('#subject').value"), odd_id);

  const std::size_t address = shown.find("127.0.0.1:");
  const TestTopics topics(shown.substr(address, shown.find(',') - address));
  topics.produce("freshet.events", {{"u0", R"({"user":"u0","item":"x","rating":"<i>fine"})"}});
  EXPECT_TRUE(browser.comes_to_show("#rejects", "<i>fine"));
  EXPECT_EQ(browser.errors(), "[]");

  EXPECT_EQ(demo.stop(SIGINT).status, 0);
  EXPECT_TRUE(browser.comes_to_show("#state", "unreachable"));
}

}  // namespace
}  // namespace freshet::testing
