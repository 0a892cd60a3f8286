// The CPU time of a personal list under filters on a large catalogue, and the cost of an impression.
// Usage: filters [ITEMS]

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <ctime>
#include "engine/base/random.h"
#include "engine/engine.h"
#include "tests/support/memory_store.h"

namespace freshet {
namespace {

constexpr std::size_t kRequests = 1000;

struct NoSink : ListSink {
  void publish(std::span<const List> /*lists*/) override {}
};

void feed(Engine& engine, std::size_t count, const std::function<Event(std::size_t)>& make) {
  NoSink sink;
  Batch batch;
  for (std::size_t at = 0; at < count; ++at) {
    batch.events.push_back(make(at));
    if (++batch.records == 10'000 || at + 1 == count) engine.apply(std::exchange(batch, {}), sink);
  }
  engine.settle(sink);
}

Event product(std::size_t number, Random& random) {
  const auto one_of = [&random](std::string_view name, std::size_t count) {
    return fmt::format("{}{}", name, random.below(count));
  };
  ItemDetails details{fmt::format("{} {} {}", one_of("colour", 20), one_of("kind", 3000), one_of("model", 50'000)),
                      std::vector{one_of("tag", 1000)}};
  details.attributes = {{"price", AttributeValue::number(random.below(10'000) / 100.0)},
                        {"stock", AttributeValue::number(random.below(2) * random.below(50))},
                        {"brand", AttributeValue::text(one_of("brand", 100))},
                        {"ships_to", AttributeValue::list({"DE", one_of("land", 30)})},
                        {"sale", AttributeValue::boolean(random.below(2) == 0)}};
  return {.action = Action::kDescribeItem,
          .item = std::to_string(number),
          .details = std::make_shared<ItemDetails>(details)};
}

double thread_milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e3 * static_cast<double>(now.tv_sec) + 1e-6 * static_cast<double>(now.tv_nsec);
}

void measure(const Engine& engine, std::size_t users, std::string_view share, const std::string& condition) {
  std::vector<double> times(kRequests);
  std::size_t entries = 0, filler = 0;
  for (std::size_t at = 0; at < kRequests; ++at) {
    const double start = thread_milliseconds();
    const List list =
        engine.reader().recommend({.user = std::to_string(at * 97 % users), .filter = {.condition = condition}}).list;
    times[at] = thread_milliseconds() - start;
    entries += list.entries.size();
    filler += std::ranges::count(list.entries, 0.0F, &ListEntry::score);
  }
  std::ranges::sort(times);
  fmt::print("| {} | `{}` | {:.2f} | {:.2f} | {} | {} |\n", share, condition, times[kRequests / 2],
             times[kRequests * 99 / 100], entries, filler);
}

void measure_filters(std::size_t items) {
  testing::MemoryStore store;
  Workers workers(0);
  Engine engine(EngineSettings::from({{"publish.kinds", "none"}}), store, workers, {.memory_bytes = 16'384 * kMiB});
  Random random{1};
  feed(engine, items, [&](std::size_t at) { return product(at, random); });
  fmt::print("{} items with a title, a tag and five attributes: {} resident bytes each\n", items,
             engine.stats().resident_bytes / items);
  const std::size_t users = items / 10;
  feed(engine, items, [&](std::size_t at) {
    const auto item = static_cast<std::size_t>(20 * std::pow(static_cast<double>(items) / 20, random.unit())) - 20;
    return Event{.user = std::to_string(random.below(users)),
                 .item = std::to_string(item),
                 .time = static_cast<Time>(at) * kSecond};
  });
  fmt::print("After as many events, on {} of them: {} bytes each\n\n", engine.stats().items,
             engine.stats().resident_bytes / items);
  fmt::print("| Passes | Filter | Median, ms of CPU | p99 | Entries | Of them filler |\n|---|---|---|---|---|---|\n");
  measure(engine, users, "All", "");
  measure(engine, users, "50%", "stock > 0 AND 'DE' IN ships_to");
  measure(engine, users, "1%", "price < 2 AND sale");
  measure(engine, users, "0.01%", "brand = 'brand7' AND price >= 99");
  measure(engine, users, "None", "price > 50 AND price < 40");

  const std::size_t before = engine.stats().cached_bytes, impressions = 20 * users;
  const double start = thread_milliseconds();
  feed(engine, impressions, [&](std::size_t at) {
    return Event{.action = Action::kImpression,
                 .user = std::to_string(at / 10 % users),
                 .item = std::to_string(random.below(items)),
                 .time = static_cast<Time>(items + at / 10) * kSecond,
                 .scenario = "home"};
  });
  fmt::print("\nAn impression: {:.2f} us of CPU, {} bytes of cache\n",
             1e3 * (thread_milliseconds() - start) / static_cast<double>(impressions),
             (engine.stats().cached_bytes - before) / impressions);
}

}  // namespace

}  // namespace freshet

int main(int count, char** arguments) { freshet::measure_filters(count > 1 ? std::stoul(arguments[1]) : 1'000'000); }
