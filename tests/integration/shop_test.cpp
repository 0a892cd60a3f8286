#include <gmock/gmock.h>

#include <csignal>

#include "tests/integration/browser.h"
#include "tests/integration/guide.h"
#include "tests/support/test_kafka.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

TEST(ShopGuide, WorksAsItsPageSays) {
  const Outcome outcome = follow_guide("docs/shop.md");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(
      outcome.out,
      AllOf(
          ContainsRegex("Beans\t[0-9.]+\tsimilar"), ContainsRegex("Oat Milk\t[0-9.]+\ttogether"), HasSubstr("\tagain"),
          HasSubstr("(best sellers ever)"),
          ContainsRegex(
              R"(1,"revenue":50.*1,"revenue":50.*1,"revenue":37.5.*2,"revenue":50.*1,"revenue":37.5.*1,"revenue":37.5..2)"),
          HasSubstr("Keep running"), HasSubstr("Stop: home_b beats home")));
}

TEST(DemoShop, TakesAVisitorFromAnImpressionToAnOrderAndKeepsTextAsText) {
  const std::string markup = "<b>Zebra</b> & <img src=x>", name = "<i>kim</i>";
  const ScratchDir dir;
  const std::string odd_item = dir.write("items.csv", "item,title,price,stock\na/b?c=#<i>," + markup + ",2.5,9\n");
  Process demo(freshet_command({"demo", "--serve", "--items", odd_item, "--set", "http.listen=127.0.0.1:0"}));
  ASSERT_TRUE(eventually([&] { return demo.out().find("Still serving") != std::string::npos; })) << demo.err();
  const int port = http_port_in(demo.out());
  const auto comes_to_hold = [port](const std::string& path, const std::string& pattern) {
    return eventually([&] { return ::testing::Value(http_get(port, path).body, ContainsRegex(pattern)); });
  };
  ASSERT_TRUE(eventually([port] {
    const boost::json::value report = boost::json::parse(http_get(port, "/v1/report").body);
    const boost::json::value& arms = report.at_pointer("/experiments/repeats_at_home/arms");
    return arms.at("home").at("purchases") != 0 && arms.at("home_b").at("purchases") != 0;
  })) << "the simulated customers bought nothing";

  Browser browser;
  browser.open("http://127.0.0.1:" + std::to_string(port) + "/shop.html");
  ASSERT_TRUE(browser.comes_to_show("[data-scenario=home] li", "Add to cart"));
  const std::string title = browser.evaluate("document.querySelector('[data-scenario=home] .title').innerText");
  browser.click("[data-scenario=home] li a");
  ASSERT_TRUE(browser.comes_to_show("article h1", title));
  EXPECT_TRUE(browser.comes_to_show("[data-scenario=product_page] li", "Add to cart"));
  browser.click("article .add");
  ASSERT_TRUE(browser.comes_to_show("#cart", "(1)"));

  browser.type("#words", "zebra\n");
  ASSERT_TRUE(browser.comes_to_show("main li", markup));
  browser.click("main li a");
  ASSERT_TRUE(browser.comes_to_show("article h1", markup));
  browser.click("article .add");
  ASSERT_TRUE(browser.comes_to_show("#cart", "(2)"));
  browser.click("#departments a");
  ASSERT_TRUE(browser.comes_to_show("[data-scenario=category]", "Coffee Beans"));
  browser.click("#cart");
  ASSERT_TRUE(browser.comes_to_show(".lines", markup));
  browser.type("#name", name + "\n");
  ASSERT_TRUE(browser.comes_to_show("#customer", name));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('body b, body i, body img').length"), "0");
  browser.click(".pay");
  ASSERT_TRUE(browser.comes_to_show("main h1", "Thank you"));

  // What the visitor did before the login is the customer's.
  const std::string events = "/v1/users/%3Ci%3Ekim%3C%2Fi%3E/events";
  EXPECT_TRUE(comes_to_hold(events, R"("type":"purchase"[^}]*"value":2\.5)"));
  EXPECT_THAT(http_get(port, events).body, AllOf(HasSubstr(R"("type":"impression","scenario":"home)"),
                                                 HasSubstr(R"("type":"click","scenario":"home)")));
  browser.click("#home");
  EXPECT_TRUE(browser.comes_to_show("[data-scenario=again]", markup));
  EXPECT_EQ(browser.errors(), "[]");

  EXPECT_EQ(demo.stop(SIGINT).status, 0);
  browser.click("#cart");
  EXPECT_TRUE(browser.comes_to_show("#problem", "did not work"));
}

}  // namespace
}  // namespace freshet::testing
