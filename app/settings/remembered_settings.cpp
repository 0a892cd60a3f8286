#include "app/settings/remembered_settings.h"

#include <fmt/format.h>

#include <set>

#include "app/service/reading_rules.h"
#include "app/service/stored_progress.h"
#include "engine/base/errors.h"
#include "engine/driver/manifest.h"
#include "engine/migrations/former_defaults.h"
#include "engine/settings/scenario.h"

namespace freshet {
namespace {

// This key holds only the names of the given settings. The engine stores all values itself, defaults included, so they
// alone would not show what was given once a release changes a default.
constexpr const char* kGivenKey = "settings.given";
constexpr const char* kFileSettingsKey = "settings.files";

std::string topic_settings_key(const std::string& topic) { return "settings.topic." + topic; }
std::string catalogue_settings_key(const std::string& topic) { return "settings.catalogue." + topic; }
std::string cluster_scenarios_key(const Settings& settings, const char* whose) {
  return fmt::format("scenarios.{}.{}.{}", settings.kafka.output, settings.cluster.name, whose);
}

std::string encode_settings(const SettingValues& values) {
  ByteWriter out;
  put_settings(out, values);
  return std::string(out.bytes());
}

std::optional<SettingValues> load_settings(const CheckpointMetadata& metadata, const std::string& key) {
  if (!metadata.contains(key)) return std::nullopt;
  SettingValues values;
  for (ByteReader in(metadata.at(key)); !in.done();) get_setting(in, values);
  return values;
}

// Normalises the names, because an event type within a name can be written in several ways.
SettingValues names_of(const SettingValues& given) {
  SettingValues names;
  for (const auto& setting : given) names[EventTypes::spelling(setting.first)];
  return names;
}

SettingValues engine_names_of(const SettingValues& given) {
  EngineSettings settings;
  SettingTable table;
  settings.bind(table);
  SettingValues names = names_of(given);
  std::erase_if(names, [&table](const auto& name) { return !table.knows(name.first); });
  return names;
}

// Returns the input.* settings that differ from the defaults and the preset, without any credential.
SettingValues topic_settings(const InputSettings& input) {
  SettingValues values = input_rules(input);
  SettingValues defaults = input_rules(Settings::from({{"input.preset", input.preset}}).input);
  defaults["input.preset"].clear();
  std::erase_if(values, [&defaults](const auto& value) { return defaults[value.first] == value.second; });
  if (!input.registry.url.empty()) values["input.registry.url"] = input.registry.public_url();
  return values;
}

// Returns the stored engine settings that would change if they were not given again.
SettingValues shaping_engine_settings(const Manifest& manifest) {
  const std::optional<SettingValues> given = load_settings(manifest.metadata, kGivenKey);
  SettingValues defaults = given ? SettingValues() : former_defaults();
  defaults.merge(EngineSettings().values());
  SettingValues values = manifest.settings;
  std::erase_if(values, [&](const auto& value) {
    const auto standard = defaults.find(value.first);
    return is_scenario_setting(value.first) || (given && !given->contains(value.first)) ||
           (standard != defaults.end() && standard->second == value.second);
  });
  return values;
}

}  // namespace

void refuse_forgotten_settings(const Store& store, const SettingValues& given, Input input) {
  const std::optional<Manifest> manifest = Manifest::read(store);
  if (!manifest) return;
  const Settings settings = Settings::from(given);
  SettingValues forgotten = shaping_engine_settings(*manifest);
  if (input == Input::kFiles)
    forgotten.merge(load_settings(manifest->metadata, kFileSettingsKey).value_or(SettingValues()));

  std::set<std::string> followed = InputProgress::load(manifest->metadata).value_or(InputProgress()).topics();
  std::erase_if(followed, [&](const std::string& topic) {
    std::optional<SettingValues> rules = load_settings(manifest->metadata, catalogue_settings_key(topic));
    if (rules && input == Input::kTopics) {
      forgotten["kafka.items"] = topic;
      if (settings.kafka.items == topic) forgotten.merge(*rules);
    }
    return rules.has_value();
  });
  std::set<std::string> topics;
  if (input == Input::kTopics || input == Input::kTopicRange)
    topics.insert(settings.kafka.inputs.begin(), settings.kafka.inputs.end());
  if (input == Input::kTopics && !followed.empty() && followed != topics) {
    forgotten["kafka.input"] = fmt::format("{}", fmt::join(followed, ","));
    topics.insert(followed.begin(), followed.end());
  }
  for (const std::string& topic : topics) {
    std::optional<SettingValues> values = load_settings(manifest->metadata, topic_settings_key(topic));
    if (values) forgotten.merge(*values);
  }

  const SettingValues names = names_of(given);
  std::vector<std::string> missing;
  for (const auto& [name, text] : forgotten) {
    if (!names.contains(name)) missing.push_back(fmt::format("{}={}", name, text));
  }
  if (!missing.empty()) {
    throw UsageError(fmt::format(
        "this state was made with settings that are no longer given: {}. Give them again, as with the same --config; "
        "or, to change one, name its new value",
        fmt::join(missing, "; ")));
  }
}

void refuse_forgotten_experiments(const Store& store, const SettingValues& given) {
  const std::optional<Manifest> manifest = Manifest::read(store);
  if (!manifest || manifest->seq == 0) return;
  const std::vector<std::string> ended =
      Scenarios(EngineSettings::from(manifest->settings)).experiments_ended_by(Scenarios(Settings::from(given).engine));
  if (ended.empty()) return;
  throw UsageError(
      fmt::format("this state runs experiments.{}, which these settings leave out or change, so its figures would be "
                  "lost. Give it and its arms as before, as with the same --config; or confirm with --allow-discard",
                  ended.front()));
}

void remember_settings(const SettingValues& given, Input input, CheckpointMetadata& metadata) {
  metadata[kGivenKey] = encode_settings(engine_names_of(given));
  const Settings settings = Settings::from(given);
  if (input == Input::kFiles) {
    // A filter that comes from a preset is part of the file's layout, so it is not remembered.
    const bool has_filter = given.contains("input.filter");
    metadata[kFileSettingsKey] =
        encode_settings(has_filter ? topic_settings({.filter = settings.input.filter}) : SettingValues());
  } else if (input == Input::kTopics || input == Input::kTopicRange) {
    for (const std::string& topic : settings.kafka.inputs) {
      metadata[topic_settings_key(topic)] = encode_settings(topic_settings(settings.input));
      metadata.erase(catalogue_settings_key(topic));
    }
    if (!settings.kafka.items.empty())
      metadata[catalogue_settings_key(settings.kafka.items)] = encode_settings(catalogue_rules(settings));
  }
}

std::optional<RememberedScenarios> RememberedScenarios::load(const CheckpointMetadata& metadata,
                                                             const Settings& settings) {
  const std::optional<SettingValues> own = load_settings(metadata, cluster_scenarios_key(settings, "given")),
                                     heard = load_settings(metadata, cluster_scenarios_key(settings, "agreed"));
  if (!own || !heard) return std::nullopt;
  return RememberedScenarios{*own, *heard};
}

void RememberedScenarios::save(CheckpointMetadata& metadata, const Settings& settings) const {
  metadata[cluster_scenarios_key(settings, "given")] = encode_settings(given);
  metadata[cluster_scenarios_key(settings, "agreed")] = encode_settings(agreed);
}

EngineSettings settings_to_open(const Store& store, const Settings& settings) {
  EngineSettings chosen = settings.engine;
  const std::optional<Manifest> manifest = Manifest::read(store);
  if (!manifest || settings.cluster.shards == 0) return chosen;
  const std::optional<RememberedScenarios> before = RememberedScenarios::load(manifest->metadata, settings);
  if (before && before->given == chosen.scenarios) chosen.scenarios = before->agreed;
  return chosen;
}

void remember_more_settings(const SettingValues& given, CheckpointMetadata& metadata) {
  std::optional<SettingValues> names = load_settings(metadata, kGivenKey);
  if (!names) return;
  names->merge(engine_names_of(given));
  metadata[kGivenKey] = encode_settings(*names);
}

}  // namespace freshet
