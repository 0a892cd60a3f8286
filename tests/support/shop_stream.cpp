#include "tests/support/shop_stream.h"

#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <random>

#include "connectors/formats/list_json.h"
#include "tests/support/memory_store.h"
#include "tests/support/stream_check.h"

namespace freshet::testing {
namespace {

// What of a list must not depend on the order of arrival: the items and their support, or for a learned one that it is
// there.
std::string exact_part(const std::string& key, const std::string& json) {
  const boost::json::value record = boost::json::parse(json);
  if (!key.starts_with("scenario.") && !key.starts_with("item_neighbors:")) return "a record";
  std::set<std::string> entries;
  for (const boost::json::value& entry : record.at("list").as_array()) {
    const boost::json::value* support = entry.as_object().if_contains("support");
    entries.insert(fmt::format("{}/{}", entry.at("id").as_string().c_str(), support ? support->as_int64() : 0));
  }
  return fmt::format("{}", fmt::join(entries, " "));
}

struct ExactParts final : ListSink {
  void publish(std::span<const List> lists) override {
    for (const List& list : lists) {
      const std::string key = list.kind_name() + ":" + list.id;
      std::string json;
      encode_list(list, json);
      parts.erase(key);
      if (!list.is_tombstone()) parts[key] = exact_part(key, json);
    }
  }

  std::map<std::string, std::string> parts;
};

}  // namespace

// Only the users without an alias delete. Totals outlast a delete, so they depend on whether it overtakes the events
// of another partition.
std::vector<Event> shop_events(std::uint64_t seed, std::size_t count) {
  std::mt19937_64 random(seed);
  std::vector<Event> events;
  while (events.size() < count) {
    const std::uint64_t person = random() % 5, kind = random() % 100;
    const bool has_alias = person < 3;
    Event event{.user = fmt::format("u{}", person),
                .item = fmt::format("i{}", random() % 4),
                .time = 19'000 * kDay + static_cast<Time>(events.size()) * 25 * kMinute};
    const std::string alias = fmt::format("a{}", person % 2), scenario = random() % 2 == 0 ? "home" : "home_b";
    if (has_alias && kind < 75 && random() % 2 == 0) event.user = std::string(kAliasPrefix) + alias;
    if (kind < 12) {
      event.action = Action::kImpression;
      event.scenario = scenario;
    } else if (kind < 37) {
      event.type = "view";
      event.scenario = scenario;
    } else if (kind < 67) {
      event.type = "purchase";
      event.order = fmt::format("o{}", random() % 2);
      event.value = static_cast<Money>(1 + random() % 50) * kMoneyUnit;
    } else if (kind < 75) {
      event.action = Action::kReturn;
    } else if (kind < 85 && has_alias) {
      event = {.action = Action::kIdentify, .user = event.user, .time = event.time, .alias = alias};
    } else if (kind < 85) {
      event.action = kind < 81 ? Action::kDeleteCell : Action::kDeleteUser;
      if (event.action == Action::kDeleteUser) event.item.clear();
    } else if (kind < 90 && !events.empty()) {
      event = events.back();
    } else {
      ItemDetails row{.available = random() % 4 != 0};
      row.source = ItemSource::kTopic;
      if (row.available == true)
        row.attributes["price"] = AttributeValue{AttributeValue::Type::kNumber, {std::to_string(random() % 100)}};
      event = {.action = Action::kDescribeItem, .item = event.item, .details = std::make_shared<ItemDetails>(row)};
    }
    events.push_back(event);
  }
  return events;
}

std::optional<std::string> catalogue_row(const Event& event) {
  const auto price = event.details->attributes.find("price");
  if (price == event.details->attributes.end()) return std::nullopt;
  return fmt::format(R"({{"price":{}}})", price->second.value_or(AttributeValue()).texts.at(0));
}

SettingValues shop_scenarios(std::size_t variant) {
  SettingValues scenarios = {{"scenarios.home", ""},
                             {"scenarios.home_b.model", "trending"},
                             {"experiments.test.scenario", "home"},
                             {"experiments.test.arms.home", "1"},
                             {"experiments.test.arms.home_b", "1"},
                             {"scenarios.own.model", variant == 2 ? "together" : "recent"},
                             {"scenarios.own.publish", "true"},
                             {"scenarios.own.filter", variant == 0 ? "NOT price < 50" : "id != 'i0'"}};
  scenarios[variant == 1 ? "scenarios.together.publish" : "scenarios.best_sellers.publish"] = "true";
  return scenarios;
}

ShopReference::ShopReference(const SettingValues& scenarios, const std::vector<Event>& events) {
  EngineSettings settings = EngineSettings::from(stream_settings());
  settings.scenarios = scenarios;
  MemoryStore store;
  Workers workers(1);
  Engine engine(settings, store, workers, {.memory_bytes = 64 * kMiB});
  ExactParts output;
  engine.apply({events, events.size()}, output);
  engine.settle(output);
  outcomes = engine.reader().outcomes(true);
  lists_ = std::move(output.parts);
}

std::vector<std::string> ShopReference::differences(const std::map<std::string, std::string>& lists) const {
  std::map<std::string, std::string> expected = lists_;
  for (const auto& list : lists) expected.try_emplace(list.first, "nothing");
  std::vector<std::string> found;
  for (const auto& [key, wanted] : expected) {
    const std::string got = lists.contains(key) ? exact_part(key, lists.at(key)) : "nothing";
    if (got != wanted) found.push_back(fmt::format("{} has {} and not {}", key, got, wanted));
  }
  return found;
}

}  // namespace freshet::testing
