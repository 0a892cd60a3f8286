#include "app/generator/generator.h"

#include <set>
#include <utility>

#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

std::vector<Event> all_generated(const GeneratorOptions& options, std::size_t batch_size = 1000) {
  Generator generator(options);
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

}  // namespace
}  // namespace freshet::testing
