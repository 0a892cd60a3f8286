#include "tests/unit/simulation/traffic.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/event_json.h"
#include "tests/support/shop_stream.h"
#include "tests/support/stream_check.h"

namespace freshet::testing {

Traffic::Traffic(Kind kind, std::uint64_t seed, std::size_t count, FakeTopics& topics, Fate& fate)
    : kind_(kind),
      topics_(topics),
      fate_(fate),
      events_(is_shop() ? shop_events(seed, count) : churning_events(seed, count, 10, 20)) {
  if (is_shop()) topics.logs[{"items", 0}];
}

Settings Traffic::settings() const {
  Settings settings = Settings::from(stream_settings());
  settings.kafka.inputs = {"in"};
  settings.kafka.items = is_shop() ? "items" : "";
  settings.kafka.output = "out";
  return settings;
}

SettingValues Traffic::some_scenarios() {
  return is_shop() ? shop_scenarios(fate_.below(kShopVariants)) : SettingValues();
}

// An alias's records must stay in order, so a shop keeps each key to one partition.
Partition Traffic::partition_for(const Event& event) {
  if (is_shop() && event.action == Action::kDescribeItem) return {"items", 0};
  const Partition any{"in", static_cast<std::int32_t>(fate_.below(sent_.size() < events_.size() / 2 ? 2 : 3))};
  return is_shop() ? partition_of_key_.try_emplace(std::string(key_of(event)), any).first->second : any;
}

void Traffic::send_next() {
  if (done()) return;
  const Event& event = events_[sent_.size()];
  const Partition partition = partition_for(event);
  if (fate_.one_in(8)) topics_.append(partition, {"", bad_records_.emplace_back(fmt::format("bad {}", sent_.size()))});
  topics_.append(partition, {event.item, partition.topic == "items" ? catalogue_row(event) : encode_event(event)});
  if (fate_.one_in(10)) ++topics_.logs[partition].end;  // A transaction's marker.
  sent_.push_back(event);
}

std::vector<std::string> Traffic::differences(const std::vector<const Engine*>& engines) const {
  const SettingValues& scenarios = engines.at(0)->settings().scenarios;
  const std::optional<ShopReference> shop = is_shop() ? std::optional(ShopReference(scenarios, sent_)) : std::nullopt;
  std::vector<std::string> found =
      shop ? shop->differences(topics_.last_values("out")) : topic_differences(topics_.last_values("out"), sent_);
  for (const Engine* engine : engines) {
    if (engine->stats().seq != sent_.size() + bad_records_.size())
      found.push_back(fmt::format("{} records took effect", engine->stats().seq));
    if (engine->settings().scenarios != scenarios) found.emplace_back("the instances' scenarios differ");
    if (shop && engine->reader().outcomes(true) != shop->outcomes) found.emplace_back("a report differs");
  }
  for (const std::string& record : bad_records_) {
    if (std::ranges::count(topics_.dead_letters, record) == 0) found.push_back("no dead letter for " + record);
  }
  return found;
}

}  // namespace freshet::testing
