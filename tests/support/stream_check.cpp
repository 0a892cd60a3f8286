#include "tests/support/stream_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <cmath>
#include <random>
#include <set>

namespace freshet::testing {
namespace {

// By item, then by user.
using LiveValues = std::map<std::string, std::map<std::string, double>>;

struct StreamTruth {
  LiveValues values;
  std::set<std::string> unavailable;
};

StreamTruth truth_of_stream(std::vector<Event> events) {
  const auto turn = [](const Event& event) {
    return event.time.value_or(0) + (event.action == Action::kDeleteUser ? kHour : 0);
  };
  std::ranges::stable_sort(events, {}, turn);
  StreamTruth truth;
  for (const Event& event : events) {
    if (event.action == Action::kInteract && event.rating) truth.values[event.item][event.user] = *event.rating / 100.0;
    if (event.action == Action::kInteract) truth.values[event.item].emplace(event.user, 1);
    if (event.action == Action::kDeleteCell) truth.values[event.item].erase(event.user);
    if (event.action == Action::kDeleteItem) truth.values.erase(event.item);
    if (event.action == Action::kDeleteUser) {
      for (auto& item : truth.values) item.second.erase(event.user);
    }
    if (event.action == Action::kDescribeItem) truth.unavailable.erase(event.item);
    if (event.action == Action::kDescribeItem && event.details->available == false)
      truth.unavailable.insert(event.item);
  }
  std::erase_if(truth.values, [](const auto& item) { return item.second.empty(); });
  return truth;
}

std::map<std::string, double> cosines_of(const std::string& item, const StreamTruth& truth) {
  const auto dot = [](const auto& a, const auto& b) {
    double sum = 0;
    for (const auto& [user, value] : a) sum += b.contains(user) ? value * b.at(user) : 0;
    return sum;
  };
  std::map<std::string, double> cosines;
  const auto& x = truth.values.at(item);
  for (const auto& [other, y] : truth.values) {
    const double xy = other == item || truth.unavailable.contains(other) ? 0 : dot(x, y);
    if (xy > 0) cosines[other] = xy / std::sqrt(dot(x, x) * dot(y, y));
  }
  return cosines;
}

std::map<std::string, double> scores_in_record(const std::string& json) {
  std::map<std::string, double> scores;
  const boost::json::value record = boost::json::parse(json);
  for (const boost::json::value& entry : record.at("list").as_array())
    scores[entry.at("id").as_string().c_str()] = entry.at("score").to_number<double>();
  return scores;
}

}  // namespace

// Lists long enough for every item, so that ties do not matter.
SettingValues stream_settings() {
  return {{"neighbors.similarity", "cosine"},
          {"neighbors.min_support", "1"},
          {"neighbors.shrink", "0"},
          {"neighbors.k", "100"}};
}

std::vector<Event> churning_events(std::uint64_t seed, std::size_t count, std::size_t users, std::size_t items) {
  std::mt19937_64 random(seed);
  std::vector<Event> events;
  while (events.size() < count) {
    Event event{.user = fmt::format("u{}", random() % users),
                .item = fmt::format("i{}", random() % items),
                .time = 19'000 * kDay + static_cast<Time>(events.size()) * 7 * kMinute};
    const std::uint64_t kind = random() % 100;
    if (kind < 50) {
      event.rating = static_cast<Hundredths>(100 + random() % 5 * 100);
    } else if (kind < 72) {
      event.type = "view";
    } else if (kind < 94) {
      // Of a recent cell, so that some lists live only for a moment.
      const Event recent =
          events.empty() ? event : events[events.size() - 1 - random() % std::min<std::size_t>(events.size(), 3)];
      if (recent.action == Action::kInteract) event = {.user = recent.user, .item = recent.item, .time = event.time};
      event.action = Action::kDeleteCell;
    } else if (kind < 96) {
      event = {.action = Action::kDeleteUser, .user = event.user, .time = event.time};
    } else if (kind < 97) {
      event = {.action = Action::kDeleteItem, .item = event.item, .time = event.time};
    } else {
      event = {.action = Action::kDescribeItem,
               .item = event.item,
               .time = event.time,
               .details = std::make_shared<ItemDetails>(ItemDetails{.available = random() % 3 != 0})};
    }
    events.push_back(event);
  }
  return events;
}

std::vector<std::string> topic_differences(const std::map<std::string, std::string>& lists,
                                           const std::vector<Event>& events) {
  const StreamTruth truth = truth_of_stream(events);
  std::vector<std::string> found;
  std::map<std::string, std::string> unexplained = lists;
  unexplained.erase("trending:all");
  for (const std::string& item : truth.unavailable) {
    if (unexplained.erase("unavailable:" + item) == 0) found.push_back("missing: unavailable:" + item);
  }
  for (const auto& [item, users] : truth.values) {
    const auto published = unexplained.extract("item_neighbors:" + item);
    const auto scores = published ? scores_in_record(published.mapped()) : std::map<std::string, double>();
    const auto agree = [](const auto& a, const auto& b) {
      return a.first == b.first && std::abs(a.second - b.second) < 2e-6;
    };
    if (!std::ranges::equal(scores, cosines_of(item, truth), agree))
      found.push_back(fmt::format("wrong: item_neighbors:{} {}", item,
                                  published ? published.mapped().substr(0, 200) : "is missing"));

    for (const auto& cell : users) {
      const auto recommended = unexplained.extract("recommendations:" + cell.first);
      if (!recommended) continue;
      for (const auto& [offer, score] : scores_in_record(recommended.mapped())) {
        if (!truth.values.contains(offer) || truth.unavailable.contains(offer) ||
            truth.values.at(offer).contains(cell.first)) {
          found.push_back(fmt::format("{} holds {}", recommended.key(), offer));
        }
      }
    }
  }
  for (const auto& list : unexplained) found.push_back("left over: " + list.first);
  return found;
}

}  // namespace freshet::testing
