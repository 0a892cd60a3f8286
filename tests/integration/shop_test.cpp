#include <gmock/gmock.h>

#include <csignal>

#include "tests/integration/browser.h"
#include "tests/support/http_client.h"
#include "tests/support/process.h"
#include "tests/support/scratch_dir.h"

namespace freshet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Value;

TEST(DemoShop, TakesAVisitorFromAnImpressionToAnOrderAndKeepsTextAsText) {
  const std::string markup = "<b>Zebra</b> & <img src=x>", name = "<i>kim</i>";
  const ScratchDir dir;
  const std::string odd_item = dir.write("items.csv", "item,title,price,stock\na/b?c=#<i>," + markup + ",2.5,9\n");
  Process demo(freshet_command({"demo", "--serve", "--items", odd_item, "--set", "http.listen=127.0.0.1:0"}));
  ASSERT_TRUE(eventually([&] { return demo.out().find("Still serving") != std::string::npos; })) << demo.err();
  const int port = http_port_in(demo.out());
  const auto comes_to_hold = [port](const std::string& path, const std::string& pattern) {
    return eventually([&] { return Value(http_get(port, path).body, ContainsRegex(pattern)); });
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
  EXPECT_TRUE(browser.comes_to_show(".apology", "cannot be shown"));
}

// The demo's shop in a browser. It takes some seconds to start, so one test goes through all the functions below.
class ShopVisit : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(eventually([&] { return demo_.out().find("Still serving") != std::string::npos; })) << demo_.err();
    port_ = http_port_in(demo_.out());
  }

  void open(const std::string& fragment) {
    browser_.open("http://127.0.0.1:" + std::to_string(port_) + "/shop#" + fragment);
  }
  std::string count(const std::string& selector) {
    return browser_.evaluate("document.querySelectorAll('" + selector + "').length");
  }
  void add_to_cart(const std::string& item) {
    open("product/" + item);
    ASSERT_TRUE(browser_.comes_to_show("article", "Add to cart"));
    browser_.click("article .add");
  }
  // Returns the user's stored events, once the service has learned everything that the page tracked before.
  std::string events_of(const std::string& user) {
    const std::string marker = "marker" + std::to_string(++markers_);
    browser_.evaluate("import('./shop-visitor.js').then(({ track }) => track({ type: 'view', item: '" + marker +
                      "' }))");
    std::string events;
    EXPECT_TRUE(eventually([&] {
      events = http_get(port_, "/v1/users/" + user + "/events").body;
      return events.find(marker) != std::string::npos;
    }));
    return events;
  }

  void log_out_on_a_product_page() {
    open("product/p1");
    browser_.type("#name", "ann\n");
    ASSERT_TRUE(browser_.comes_to_show("#customer", "ann"));
    add_to_cart("p2");
    browser_.click("#logout button");
    ASSERT_TRUE(browser_.comes_to_show("[data-scenario=home]", "Add to cart"));
    EXPECT_EQ(browser_.evaluate("[location.hash, $('#cart').innerText, $('#added').innerText]"), ",Cart (0),");
    browser_.back();
    ASSERT_TRUE(browser_.comes_to_show("[data-scenario=home]", "Add to cart"));
    EXPECT_EQ(count("article, [data-scenario=recent]"), "0");

    browser_.type("#name", "bob\n");
    EXPECT_THAT(events_of("bob"), Not(ContainsRegex(R"re("item":"p[12]","type":"(view|cart)")re")));
    EXPECT_THAT(http_get(port_, "/v1/users/ann/events").body, HasSubstr(R"("item":"p2","type":"view")"));
  }

  void double_click_on_remove() {
    for (const char* item : {"p3", "p4", "p5"}) add_to_cart(item);
    browser_.click("#cart");
    ASSERT_EQ(count(".lines li"), "3");
    browser_.click_twice(".lines button", 50);
    EXPECT_EQ(count(".lines li"), "2");
  }

  void order_while_the_service_stalls() {
    // The service takes the events in the end, but the page never hears so, and sends them again after the reload.
    browser_.evaluate(
        "window.fetch = ((real) => (...call) => real(...call).then((answer) => "
        "answer.url.endsWith('v1/events') ? Promise.reject(new Error('lost')) : answer))(fetch)");
    kill(demo_.id(), SIGSTOP);
    browser_.click_twice(".pay", 50);
    EXPECT_TRUE(browser_.comes_to_show("main h1", "Thank you"));
    browser_.back();
    EXPECT_TRUE(browser_.comes_to_show("main h1", "Your cart is empty"));
    browser_.back();
    browser_.click("article .add");
    kill(demo_.id(), SIGCONT);
    ASSERT_TRUE(eventually([&] { return Value(http_get(port_, "/v1/users/bob/events").body, HasSubstr("purchase")); }));
    browser_.reload();

    const std::string events = events_of("bob");
    for (const std::string item : {"p4", "p5"}) {
      const std::string purchase = R"("item":")" + item + R"(","type":"purchase")";
      EXPECT_THAT(events, HasSubstr(purchase));
      EXPECT_EQ(events.find(purchase), events.rfind(purchase)) << events;
    }
    EXPECT_TRUE(browser_.comes_to_hold("JSON.parse(sessionStorage.visitor).unsentPurchases.length == 0"));
    EXPECT_EQ(browser_.evaluate("$('#cart').innerText"), "Cart (1)");
  }

  void lose_only_the_widget_that_fails() {
    browser_.evaluate(
        "window.fetch = ((real) => (url, options) => real(url, { ...options, body: "
        "options.body?.replace(/(\"scenario\":\")(again|cart)(?=\",\"items|\"})/, '$1wrong') }))(fetch)");
    browser_.click("#home");
    EXPECT_TRUE(browser_.comes_to_show(".apology", "Some suggestions"));
    EXPECT_EQ(count("[data-scenario=home], [data-scenario=best_sellers]"), "2");
    browser_.click("#cart");
    EXPECT_TRUE(browser_.comes_to_show(".apology", "Our suggestions"));
    EXPECT_EQ(count(".lines li, .pay"), "2");
  }

  void go_through_a_department_on_a_phone() {
    browser_.set_width(390);
    open("department/Coffee");
    for (const std::string cards : {"24", "48"}) {
      ASSERT_TRUE(browser_.comes_to_hold("$('.cards')?.children.length == " + cards));
      browser_.click(".more button");
    }
    ASSERT_TRUE(browser_.comes_to_hold("!$('.more button')"));
    const HttpAnswer whole = http_get(port_, "/v1/trending?scenario=category&params.department=Coffee&k=500");
    const std::string in_stock = std::to_string(boost::json::parse(whole.body).at("list").as_array().size());
    EXPECT_EQ(count(".cards a"), in_stock);
    EXPECT_EQ(browser_.evaluate("new Set([...document.querySelectorAll('.cards a')].map((a) => a.href)).size"),
              in_stock);

    browser_.click(".cards li:nth-child(30) .add");
    EXPECT_TRUE(browser_.comes_into_view("#added a"));
    browser_.click(".cards li:nth-child(30) a");
    EXPECT_TRUE(browser_.comes_into_view("article .add"));
    browser_.back();
    EXPECT_TRUE(browser_.comes_into_view(".cards li:nth-child(30) .title"));
  }

  void mistype_addresses_and_names() {
    for (const char* fragment : {"product/none", "product/%E0", "department/Toys", "elsewhere"}) {
      open(fragment);
      EXPECT_TRUE(browser_.comes_to_show("main h1", "We cannot find that")) << fragment;
    }
    browser_.click("#logout button");
    browser_.type("#name", "alias:x\n");
    EXPECT_THAT(browser_.evaluate("$('#name').validationMessage"), HasSubstr("choose another"));
  }

 private:
  Process demo_{freshet_command({"demo", "--serve", "--set", "http.listen=127.0.0.1:0"})};
  Browser browser_;
  int port_ = 0, markers_ = 0;
};

TEST_F(ShopVisit, HoldsThroughALogoutDoubleClicksAStallAFailingWidgetAndAPhone) {
  ASSERT_NO_FATAL_FAILURE(log_out_on_a_product_page());
  ASSERT_NO_FATAL_FAILURE(double_click_on_remove());
  ASSERT_NO_FATAL_FAILURE(order_while_the_service_stalls());
  ASSERT_NO_FATAL_FAILURE(lose_only_the_widget_that_fails());
  ASSERT_NO_FATAL_FAILURE(go_through_a_department_on_a_phone());
  mistype_addresses_and_names();
}

}  // namespace
}  // namespace freshet::testing
