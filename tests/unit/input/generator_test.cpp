#include "app/generator/generator.h"

#include <set>
#include <utility>

#include "app/generator/products.h"
#include "app/generator/shop.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

template <class Log = Generator>
std::vector<Event> all_generated(const GeneratorOptions& options, std::size_t batch_size = 1000) {
  Log generator(options);
  std::vector<Event> events;
  Batch batch;
  for (generator.read(batch, batch_size); batch.records > 0; generator.read(batch, batch_size)) {
    events.insert(events.end(), batch.events.begin(), batch.events.end());
  }
  return events;
}

std::string generated_text(const GeneratorOptions& options, std::size_t batch_size) {
  std::string text;
  for (const Event& event : all_generated(options, batch_size)) text += encode_event(event) + '\n';
  return text;
}

TEST(Generator, OnlyTheOptionsDecideTheLog) {
  const std::string log = generated_text({.events = 500, .seed = 3}, 7);
  EXPECT_EQ(log, generated_text({.events = 500, .seed = 3}, 1000));
  EXPECT_NE(log, generated_text({.events = 500, .seed = 4}, 7));
  std::vector<std::string> expected;
  for (const Event& event : all_generated({.events = 500, .seed = 3})) expected.push_back(brief(event));
  EXPECT_EQ(expected.size(), 500);
  EXPECT_EQ(read_log(log), expected);
}

TEST(Generator, StaysWithinItsUsersItemsAndTimes) {
  for (const std::size_t size : {1, 5, 13, 3000}) {
    const GeneratorOptions options{.events = 2000, .users = size, .items = size};
    std::set<std::string> users, items;
    for (const Event& event : Generator(options).catalogue()) items.insert(event.item);
    EXPECT_EQ(items.size(), size);
    const std::vector<Event> events = all_generated(options);
    for (const Event& event : events) users.insert(event.user), items.insert(event.item);
    EXPECT_LE(users.size(), size);
    EXPECT_EQ(items.size(), size);
    EXPECT_TRUE(std::ranges::is_sorted(events, {}, &Event::time));
    EXPECT_LT(events.back().time, parse_time("2025-01-01"));
  }
}

TEST(Generator, HasTastesSkewSessionsAndDrift) {
  const GeneratorOptions options{.events = 20'000, .users = 100, .items = 600};
  std::map<std::string, std::string> genre_of, last_genre;
  for (const Event& event : Generator(options).catalogue())
    genre_of[event.item] = event.details->tags.value_or(std::vector<std::string>()).at(0);
  std::map<std::string, std::map<std::string, int>> genres_of_user;
  std::map<std::string, int> early, late;
  int same_genre = 0, favourite = 0, place = 0;
  for (const Event& event : all_generated(options)) {
    const std::string& genre = genre_of.at(event.item);
    ++genres_of_user[event.user][genre];
    same_genre += std::exchange(last_genre[event.user], genre) == genre ? 1 : 0;
    if (++place <= 2000) ++early[event.item];
    if (place > 18'000) ++late[event.item];
  }
  const auto top = [](const std::map<std::string, int>& counts) {
    return *std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; });
  };
  for (const auto& [user, genres] : genres_of_user) favourite += top(genres).second;
  EXPECT_GT(favourite, 20'000 * 0.4);  // By chance, about one in ten.
  EXPECT_GT(same_genre, favourite * 1.2);
  EXPECT_GT(top(early).second, 5 * 2000 / 600);
  EXPECT_LT(2 * early[top(late).first], top(late).second);
}

TEST(GeneratedShop, StaysWithinItsEventsProductsAndTimes) {
  for (const std::size_t size : {1, 5, 37, 3000}) {
    const GeneratorOptions options{.events = 1000, .users = size, .items = size, .end = 20'000 * kDay};
    const std::vector<Event> events = all_generated<Shop>(options);
    ASSERT_EQ(events.size(), 1000);
    EXPECT_TRUE(std::ranges::is_sorted(events, {}, &Event::time));
    EXPECT_LT(events.back().time, options.end);
    for (const Event& event : events)
      EXPECT_TRUE(event.item.empty() || product_with_id(event.item).value_or(size) < size);
    EXPECT_TRUE(std::ranges::equal(events, all_generated<Shop>(options, 7), {}, brief, brief));
    std::set<std::optional<std::string>> titles;
    for (const Event& event : Shop(options).catalogue()) titles.insert(event.details->title);
    EXPECT_EQ(titles.size(), size);
  }
}

TEST(GeneratedShop, HasOrdersRepeatsReturnsAndLogins) {
  std::map<std::pair<std::string, std::string>, int> bought;
  std::set<std::string> orders, anonymous;
  std::size_t purchases = 0, repeats = 0, returns = 0, logins = 0;
  for (const Event& event : all_generated<Shop>({.events = 10'000})) {
    if (event.user.starts_with(kAliasPrefix)) anonymous.insert(event.user.substr(kAliasPrefix.size()));
    if (event.action == Action::kIdentify) logins += anonymous.count(event.alias);
    if (event.action == Action::kReturn) {
      EXPECT_GE((--bought[{event.user, event.item}]), 0);
      ++returns;
    }
    if (event.type != "purchase") continue;
    EXPECT_EQ(event.value, static_cast<Money>(event.quantity) * product_price(product_with_id(event.item).value_or(0)));
    orders.insert(event.order);
    ++purchases;
    if (++bought[{event.user, event.item}] > 1) ++repeats;
  }
  EXPECT_GT(purchases, orders.size() * 3 / 2);
  EXPECT_GT(repeats, purchases / 4);
  EXPECT_GT(returns, 10);
  EXPECT_GT(logins, orders.size() / 5);
}

TEST(GeneratedShop, CustomersClickOnlyWhatTheyWereShownAndNameTheArm) {
  Shop shop({.events = 1000});
  const auto widgets = [](const Request& request) {
    return List{.entries = {{"p1"}, {"p2"}, {"someone else's"}}, .made_by = request.scenario + "_b"};
  };
  for (int visit = 0; visit < 300; ++visit) shop.begin_visit(visit * kHour, widgets);
  std::set<std::tuple<std::string, std::string, std::string>> shown;
  int clicks = 0;
  while (const std::optional<Event> event = shop.next_until(100 * kDay)) {
    if (event->action == Action::kImpression) shown.emplace(event->user, event->item, event->scenario);
    if (event->action != Action::kInteract || event->scenario.empty()) continue;
    EXPECT_TRUE(event->scenario.ends_with("_b") && shown.contains({event->user, event->item, event->scenario}));
    ++clicks;
  }
  EXPECT_GT(clicks, 10);
}

}  // namespace
}  // namespace freshet::testing
