#include <gmock/gmock.h>

#include <csignal>

#include "connectors/formats/event_json.h"
#include "tests/integration/browser.h"
#include "tests/support/api_scene.h"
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
  EXPECT_TRUE(browser.comes_to_hold("$('#rate .line').getTotalLength() > 0"));

  EXPECT_TRUE(eventually([&] {
    if (browser.evaluate("location.hash").empty()) browser.click("#history li .similar");
    return !browser.evaluate("location.hash").empty();
  }));
  EXPECT_TRUE(browser.comes_to_show("#answer", "3 users in common"));
  EXPECT_EQ(browser.evaluate("document.querySelector('#subject').value"), odd_id);

  const std::size_t address = shown.find("127.0.0.1:");
  const TestTopics topics(shown.substr(address, shown.find(',') - address));
  topics.produce("freshet.events", {{"u0", R"({"user":"u0","item":"x","rating":"<i>fine"})"}});
  EXPECT_TRUE(browser.comes_to_show("#rejects", "<i>fine"));
  EXPECT_EQ(browser.errors(), "[]");

  kill(demo.id(), SIGSTOP);
  const auto frozen = std::chrono::steady_clock::now();
  EXPECT_TRUE(browser.comes_to_show("#state", "unreachable"));
  EXPECT_LT(std::chrono::steady_clock::now() - frozen, std::chrono::seconds(10));
  kill(demo.id(), SIGCONT);
  EXPECT_TRUE(browser.comes_to_hold("!document.body.classList.contains('stale')"));

  EXPECT_EQ(demo.stop(SIGINT).status, 0);
  EXPECT_TRUE(browser.comes_to_show("#state", "unreachable"));
}

const SettingValues kShopSettings = {
    {"scenarios.home.filter", "brand = $brand"}, {"scenarios.home.seen", "allow"},
    {"scenarios.home_b.model", "trending"},      {"scenarios.own.filter", "brand = $brand"},
    {"experiments.trial.scenario", "home"},      {"experiments.trial.arms.home", "1"},
    {"experiments.trial.arms.home_b", "1"}};

void retype(Browser& browser, const std::string& selector, const std::string& text) {
  browser.clear(selector);
  browser.type(selector, text);
}

TEST(Dashboard, FindsItemsTriesScenariosAndFiltersAndChartsEarnings) {
  ApiScene scene({.port = 0}, kShopSettings);
  scene.apply(small_shop());
  Browser browser;
  browser.open(scene.api.url() + "#item=");
  browser.type("#subject", "red MUG\n");
  ASSERT_TRUE(browser.comes_to_hold("$('#about ol').children.length == 3"));
  browser.click("#about li .main");
  EXPECT_TRUE(browser.comes_to_show("#answer li", "users in common"));
  EXPECT_TRUE(browser.comes_to_show("#about li", "brand Acme · price 11.99"));

  browser.type("#filter", "prise > 13\n");
  EXPECT_TRUE(browser.comes_to_show("#problem", "price"));
  EXPECT_EQ(browser.evaluate("[$('#filter').ariaInvalid, $('#answer ol').children.length]"), "true,0");
  retype(browser, "#filter", "price > 14 AND price < 15\n");
  EXPECT_TRUE(browser.comes_to_show("#answer li", "price 14.99"));
  EXPECT_EQ(browser.evaluate("[$('#problem').innerText, $('#answer ol').children.length]"), ",1");

  browser.open(scene.api.url() + "#user=u0+");
  EXPECT_TRUE(browser.comes_to_show("#answer .aside", "spaces"));
  EXPECT_TRUE(browser.comes_to_show("#history", "rated"));
  browser.click("#scenario option[value=own]");
  ASSERT_TRUE(browser.comes_to_show("#problem", "$brand"));
  browser.type("#params input", "Zenith\n");
  EXPECT_TRUE(browser.comes_to_show("#answer li", "Red mug 5"));

  EXPECT_TRUE(browser.comes_to_show("#scenarios figure", "87.50"));
  EXPECT_EQ(browser.evaluate("document.querySelectorAll('#scenarios rect[height=\"100\"]').length"), "7");
  EXPECT_TRUE(browser.comes_to_show("#experiments .verdict", "Keep running"));

  // The longest title and a reject on a phone, and two right-to-left tags that must keep their order.
  const ItemDetails wordy{.title = std::string(1000, 'W'), .tags = Words{"דרמה", "كوميديا"}};
  scene.apply({{.action = Action::kDescribeItem, .item = "i1", .details = std::make_shared<ItemDetails>(wordy)}});
  const RecentReject reject{0, "shop.production.events[11]@123456789", {RejectCause::kBadRating, "no number"}};
  scene.set_status({.phase = ServiceStatus::kRunning, .caught_up = true, .rejects = {.total = 1, .recent = {reject}}});
  browser.set_width(390);
  ASSERT_TRUE(browser.comes_to_show("#trending li", *wordy.title));
  ASSERT_TRUE(browser.comes_to_show("#rejects", "no number"));
  EXPECT_EQ(browser.evaluate("[...document.querySelectorAll('html, li strong, li small')]"
                             ".filter((each) => each.scrollWidth > each.clientWidth).length"),
            "0");
  EXPECT_EQ(browser.evaluate("$('#rejects td:last-child').clientWidth > 280"), "true");
  EXPECT_EQ(browser.evaluate("$('#trending .facts bdi').offsetLeft < $('#trending .facts bdi + bdi').offsetLeft"),
            "true");
  EXPECT_EQ(browser.errors(), "[]");
}

TEST(Dashboard, SumsTheDaysThatItChartsAndSaysWhichTilesAreArms) {
  ApiScene scene({.port = 0}, kShopSettings);
  scene.apply(small_shop());
  // This moves the first three of the seven days out of the chart.
  scene.apply({{.user = "late", .item = "i1", .type = "click", .time = 33 * kDay, .scenario = "home_b"},
               {.user = "late", .item = "i1", .type = "purchase", .time = 33 * kDay + 1, .value = 10'000}});
  Browser browser;
  browser.open(scene.api.url());
  ASSERT_TRUE(browser.comes_to_show("#scenarios .totals", "50.00"));
  EXPECT_EQ(browser.evaluate("$('#period').textContent"), "in the 30 days to 1970-02-03");
  for (const std::string tile : {"1", "2"}) {
    EXPECT_EQ(browser.evaluate("$('#scenarios figure:nth-child(" + tile + ") .aside').innerText"),
              "The experiment trial splits home into home and home_b. Together: 51.00 revenue.");
  }
}

TEST(Dashboard, TellsOfMoreMatchesAndKeepsThePlaceOnAPhone) {
  ApiScene scene;
  std::vector<Event> mugs(11, {.action = Action::kDescribeItem});
  for (std::size_t at = 0; at < mugs.size(); ++at) {
    mugs[at].item = "mug" + std::to_string(at);
    mugs[at].details = std::make_shared<ItemDetails>(ItemDetails{.title = "Coffee Mugs"});
  }
  scene.apply(mugs);
  Browser browser;
  browser.set_width(390);
  browser.open(scene.api.url() + "#item=coffee+mug&scenario=default");
  ASSERT_TRUE(browser.comes_to_show("#about .aside", "More items"));
  EXPECT_EQ(browser.evaluate("[$('#answer .aside').innerText, $('#answer ol').children.length]"), ",0");

  browser.click("#trending li:last-child .main");
  ASSERT_TRUE(browser.comes_to_hold("$('#about ol').children.length == 1"));
  EXPECT_TRUE(browser.comes_into_view("#about li"));
  browser.back();
  ASSERT_TRUE(browser.comes_to_hold("$('#about ol').children.length == 10"));
  EXPECT_TRUE(browser.comes_into_view("#trending li:last-child strong"));
}

TEST(Dashboard, KeepsALiftsLabelsClearOfItsMarks) {
  ApiScene scene({.port = 0}, kShopSettings);
  std::vector<Event> events;
  for (int number = 0; number < 40; ++number) {
    const std::string user = "shopper" + std::to_string(number), arm = number % 2 == 0 ? "home" : "home_b";
    events.push_back({.user = user, .item = "i1", .type = "click", .time = kDay, .scenario = arm});
    if (number % 4 != 0) events.push_back({.user = user, .item = "i1", .type = "purchase", .time = kDay + 1});
  }
  scene.apply(events);
  Browser browser;
  browser.open(scene.api.url());
  ASSERT_TRUE(browser.comes_to_show("#trials", "lift +100.0%"));
  const std::string gaps =
      "(([label, tick, zero]) => [tick.top - label.bottom >= 4, zero.top >= tick.bottom])("
      "['small:has(+ svg)', '.zero', 'text'].map((each) => $('.arm ' + each).getBoundingClientRect()))";
  EXPECT_EQ(browser.evaluate(gaps), "true,true");
}

TEST(Dashboard, ShowsEachStateOfTheServiceAndNothingThatItDoesNotKnow) {
  constexpr auto kRunning = ServiceStatus::kRunning;
  ApiScene scene;
  scene.set_status({.phase = kRunning, .waiting_for = "Kafka"});
  Browser browser;
  browser.open(scene.api.url() + "#user=u0");
  ASSERT_TRUE(browser.comes_to_show("#detail", "Waiting for Kafka"));
  EXPECT_EQ(browser.evaluate("[$('#lag output').innerText, $('#shards').hidden]"), "–,true");

  scene.set_status({.phase = kRunning, .lag = 4200, .records = 10, .shards = {{"north", true}, {"south"}, {}}});
  EXPECT_TRUE(browser.comes_to_show("#state", "catching up"));
  EXPECT_TRUE(browser.comes_to_show("#lag output", "4,200"));
  EXPECT_THAT(browser.evaluate("$('#shards tbody').innerText"),
              ::testing::ContainsRegex("shard 0.north.this instance.*shard 1.south.*shard 2.no owner"));

  const std::string is_dimmed = "getComputedStyle($('#charts')).opacity < 1";
  scene.set_status({.phase = kRunning, .caught_up = true, .records = 10, .heartbeat_age = 4 * kSecond});
  EXPECT_TRUE(browser.comes_to_show("#state", "stalled"));
  EXPECT_EQ(browser.evaluate(is_dimmed), "true");
  scene.set_status({.phase = kRunning, .caught_up = true, .lag = 1, .records = 400'000});
  ASSERT_TRUE(browser.comes_to_show("#state", "live"));
  EXPECT_EQ(browser.evaluate(is_dimmed), "false");
  ASSERT_TRUE(browser.comes_to_hold("$('#rate output').innerText == '0'"));
  EXPECT_EQ(browser.evaluate("$('#lag .line').getAttribute('d').match(/M/g).length"), "2");
  EXPECT_EQ(browser.evaluate("parseInt($('#rate footer').lastChild.innerText.slice(5).replaceAll(',', '')) < 100"),
            "true");

  // After a restart on a quiet topic, the service has caught up without reading a record.
  scene.set_status({.phase = kRunning, .caught_up = true});
  EXPECT_TRUE(browser.comes_to_hold("$('#lag output').innerText == '0'"));

  // In a backlog, a long turn of the loop can date a sample before the last one. The rate must then stay as it was.
  browser.evaluate(
      "import('./charts.js').then(({ chartGap, chartStatus }) => (chartGap(), window.rates = "
      "[[0, 2], [500, 1], [500, 1.01]].map(([records, age]) => "
      "(chartStatus({ records, age }), $('#rate output').innerText))))");
  EXPECT_TRUE(browser.comes_to_hold("window.rates?.[1] > 0 && rates[2] == rates[1]"));

  ASSERT_TRUE(browser.comes_to_show("#history", "rated"));
  scene.serving.reset();
  retype(browser, "#subject", "u1\n");
  EXPECT_TRUE(browser.comes_to_hold("location.hash == '#user=u1' && $('#problem').innerText.includes('No answer')"));
  EXPECT_EQ(browser.evaluate("$('#history ol').children.length + $('#answer ol').children.length"), "0");
}

TEST(Dashboard, TakesADoubleClickOnceKeepsTheFocusAndTellsOfAFailedClick) {
  ApiScene scene;
  std::atomic<int> clicks = 0;
  std::atomic<bool> takes_clicks = true;
  scene.serving.emplace(scene.api, ApiBackend{&scene.engine, [&] { return scene.status; },
                                              [&](const Event& click) {
                                                if (!takes_clicks) return false;
                                                scene.apply({click});  // No other thread changes it meanwhile.
                                                return ++clicks > 0;
                                              }});
  Browser browser;
  browser.open(scene.api.url());
  ASSERT_TRUE(browser.comes_to_show("#hint", "choose it as this user"));
  browser.click_twice("#answer li .main", 250);
  ASSERT_TRUE(browser.comes_to_show("#history li", "click"));
  EXPECT_EQ(clicks, 1);
  EXPECT_EQ(browser.evaluate("document.activeElement == $('#answer li .main')"), "true");

  takes_clicks = false;
  ASSERT_TRUE(eventually([&] {
    browser.click("#answer li .main");
    return !browser.evaluate("$('#click-problem').innerText").empty();
  }));
  browser.evaluate("(window.kept = $('#trending li:last-child .main')).focus()");
  std::vector<Event> rush(30, {.item = browser.evaluate("kept.parentNode.title")});
  for (std::size_t user = 0; user < rush.size(); ++user) rush[user].user = "new" + std::to_string(user);
  scene.apply(rush);
  EXPECT_TRUE(browser.comes_to_hold("$('#trending li .main') == kept"));
  EXPECT_EQ(browser.evaluate("document.activeElement == kept"), "true");
  EXPECT_THAT(browser.evaluate("$('#click-problem').innerText"), ::testing::HasSubstr("too many clicks"));
  scene.serving.reset();
}

}  // namespace
}  // namespace freshet::testing
