#include "tests/support/stream_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <random>
#include <set>

#include "tests/support/plain_model.h"

namespace freshet::testing {
namespace {

std::vector<PlainNeighbor> entries_in_record(const std::string& json) {
  std::vector<PlainNeighbor> entries;
  const boost::json::value record = boost::json::parse(json);
  for (const boost::json::value& entry : record.at("list").as_array()) {
    const boost::json::value* support = entry.as_object().if_contains("support");
    entries.push_back({entry.at("id").as_string().c_str(), entry.at("score").to_number<double>(),
                       support == nullptr ? 0 : support->to_number<std::uint32_t>()});
  }
  return entries;
}

// The events that say so come in the order of their times.
std::set<std::string> unavailable_keys(const std::vector<Event>& events) {
  std::set<std::string> keys;
  for (const Event& event : events) {
    if (event.action != Action::kDescribeItem && event.action != Action::kDeleteItem) continue;
    keys.erase("unavailable:" + event.item);
    if (event.details && event.details->available == false) keys.insert("unavailable:" + event.item);
  }
  return keys;
}

}  // namespace

// Long lists, so that the output is large.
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
  const PlainModel model(EngineSettings::from(stream_settings()), events);
  std::set<std::string> unavailable = unavailable_keys(events);
  std::vector<std::string> found;
  PlainLists neighbors, recommendations, trending;
  for (const auto& [key, json] : lists) {
    const std::string id = key.substr(key.find(':') + 1);
    if (key.starts_with("item_neighbors:")) {
      neighbors[id] = entries_in_record(json);
    } else if (key.starts_with("recommendations:")) {
      recommendations[id] = entries_in_record(json);
    } else if (key == "trending:all") {
      trending[id] = entries_in_record(json);
    } else if (unavailable.erase(key) == 0) {
      found.push_back("left over: " + key);
    }
  }
  std::ranges::copy(model.recommendation_faults(recommendations, trending), std::back_inserter(found));
  for (const std::string& key : unavailable) found.push_back("missing: " + key);
  if (std::string difference = model.difference(ListKind::kItemNeighbors, neighbors); !difference.empty())
    found.push_back(std::move(difference));
  return found;
}

}  // namespace freshet::testing
