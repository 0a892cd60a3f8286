#include "app/service/reading_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/crc.hpp>

#include "app/service/stored_progress.h"
#include "connectors/formats/event_builder.h"

namespace freshet {
namespace {

constexpr const char *kReadingRulesKey = "rules", *kDivergenceKey = "rules.departure";

// Stored events are reweighted when a weight changes, so all that matters is whether a type is kept or ignored.
SettingValues reading_rules(const Settings& settings) {
  SettingValues rules = input_rules(settings.input);
  rules.merge(catalogue_rules(settings));
  rules["window"] = std::to_string(settings.engine.window);
  rules["ratings.scale"] = settings.engine.values().at("ratings.scale");
  for (const auto& [type, weight] : settings.engine.types.weights())
    rules["weights." + type] = weight > 0 ? "kept" : "ignored";
  return rules;
}

// Leaves out default values, so that the digest stays the same when a release adds a setting.
std::string reading_rules_digest(const Settings& settings) {
  const SettingValues defaults = reading_rules(Settings());
  boost::crc_32_type crc;
  for (const auto& [name, text] : reading_rules(settings)) {
    if (defaults.contains(name) && defaults.at(name) == text) continue;
    const std::string line = fmt::format("{}={}\n", name, text);
    crc.process_bytes(line.data(), line.size());
  }
  return std::to_string(crc.checksum());
}

}  // namespace

Decoded decode_in_cluster(RecordDecoder& decoder, const InputRecord& record, Time now, std::vector<Event>& events) {
  Decoded decoded = decoder.decode(record, RecordClock{now, record.timestamp}.arrival(), events);
  if (decoded.outcome == Decoded::kRejected && decoded.rejection.cause == RejectCause::kFutureTime)
    decoded.rejection.message += ". In a cluster, the record's Kafka timestamp is the clock";
  return decoded;
}

SettingValues input_rules(InputSettings input) {
  SettingTable table;
  input.bind(table);
  SettingValues rules = table.values();
  std::erase_if(rules, [](const auto& rule) { return rule.first.starts_with("input.registry."); });
  return rules;
}

SettingValues catalogue_rules(const Settings& settings) {
  if (settings.kafka.items.empty()) return {};
  const auto values_of = [](InputSettings items) {
    SettingTable table;
    items.bind_catalogue(table);
    return table.values();
  };
  SettingValues rules = values_of(settings.items);
  SettingValues defaults = values_of(Settings::from({{"items.preset", settings.items.preset}}).items);
  defaults["items.preset"].clear();
  std::erase_if(rules, [&defaults](const auto& rule) { return defaults[rule.first] == rule.second; });
  return rules;
}

void note_reading_rules(const Settings& settings, Engine& engine) {
  const std::string digest = reading_rules_digest(settings);
  const std::string before = std::exchange(engine.metadata()[kReadingRulesKey], digest);
  if (!before.empty() && before != digest && engine.stats().seq > 0) note_divergence(engine);
}

void note_divergence(Engine& engine) { engine.metadata()[kDivergenceKey] = std::to_string(engine.stats().seq); }

std::string last_divergence(const CheckpointMetadata& metadata) { return text_or_nothing(metadata, kDivergenceKey); }

}  // namespace freshet
