#include "app/settings/settings.h"

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <thread>

#include "app/presets/presets.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"
#include "engine/settings/scenario.h"

namespace freshet {
namespace {

std::string toml_text(const toml::node& node) {
  if (const toml::array* array = node.as_array()) {
    std::vector<std::string> parts;
    for (const toml::node& part : *array) parts.push_back(toml_text(part));
    return fmt::format("{}", fmt::join(parts, ","));
  }
  if (node.is_boolean()) return fmt::format("{}", node.value_or(false));
  if (node.is_integer()) return fmt::format("{}", node.value_or(std::int64_t{0}));
  if (node.is_floating_point()) return fmt::format("{}", node.value_or(0.0));
  if (node.is_string()) return node.value_or("");
  throw UsageError(fmt::format("{}, line {}: put this value in quotes", *node.source().path, node.source().begin.line));
}

void flatten_toml(const toml::table& table, const std::string& prefix, SettingValues& values) {
  for (const auto& [key, node] : table) {
    const std::string name = prefix + std::string(key.str());
    if (const toml::table* inner = node.as_table()) {
      // An empty table defines a scenario.
      if (inner->empty() && prefix == "scenarios.") values[name];
      flatten_toml(*inner, name + ".", values);
    } else if (node.is_array_of_tables()) {
      for (std::size_t number = 0; const toml::node& member : *node.as_array())
        flatten_toml(*member.as_table(), fmt::format("{}.{}.", name, ++number), values);
    } else {
      values[name] = toml_text(node);
    }
  }
}

// Reads the text itself, because toml::parse_file seeks, which fails on a pipe.
void read_config(const std::string& path, SettingValues& values) {
  constexpr std::streamsize kMostBytes = 4 * kMiB;
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (char letter = 0; std::ssize(text) <= kMostBytes && file.get(letter);) text += letter;
  if (std::ssize(text) > kMostBytes) throw UsageError(fmt::format("{} is over 4 MiB, too large for settings", path));
  if (!file.eof()) throw UsageError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    flatten_toml(toml::parse(text, path), "", values);
  } catch (const toml::parse_error& error) {
    throw UsageError(fmt::format("{}, line {}: {}", path, error.source().begin.line, error.description()));
  }
}

bool is_about_a_type(const std::string& name) { return name.starts_with("weights.") || name.starts_with("types."); }

// Returns the presets that `setting` can name. Each has only its items.* settings for items.preset, and only the others
// for input.preset.
std::map<std::string, SettingValues> presets_for(const std::string& setting) {
  const bool for_items = setting.starts_with("items.");
  std::map<std::string, SettingValues> presets;
  for (const auto& [name, text] : preset_files()) {
    SettingValues preset;
    flatten_toml(toml::parse(text), "", preset);
    std::erase_if(preset, [for_items](const auto& value) { return value.first.starts_with("items.") != for_items; });
    if (!preset.empty()) presets[name] = std::move(preset);
  }
  return presets;
}

// Adds the settings of the preset that `setting` names, without overriding any in `values`.
void add_preset(const std::string& setting, SettingValues& values) {
  if (!values.contains(setting) || values[setting].empty()) return;
  const std::map<std::string, SettingValues> presets = presets_for(setting);
  const auto found = presets.find(lowercase(trimmed(values[setting])));
  if (found == presets.end()) {
    throw UsageError(fmt::format("{} cannot be '{}': expected one of {}", setting, values[setting],
                                 fmt::join(preset_names(setting), ", ")));
  }
  std::set<std::string> own_types;
  for (const auto& [name, text] : values) {
    if (is_about_a_type(name)) own_types.insert(EventTypes::spelling(name.substr(name.find('.'))));
  }
  for (const auto& [name, text] : found->second) {
    if (!is_about_a_type(name) || !own_types.contains(name.substr(name.find('.')))) values.emplace(name, text);
  }
}

std::string with_underscores(std::string name) {
  std::ranges::replace(name, '.', '_');
  return name;
}

std::optional<std::string> setting_of_variable(const SettingTable& table, const std::string& variable) {
  for (const auto& setting : table.values()) {
    if (with_underscores(setting.first) == variable) return setting.first;
  }
  for (const std::string& prefix : table.family_prefixes()) {
    if (variable.size() <= prefix.size() || !variable.starts_with(with_underscores(prefix))) continue;
    std::string member = variable.substr(prefix.size());
    if (prefix == "kafka.client.") std::ranges::replace(member, '_', '.');
    return prefix + member;
  }
  return std::nullopt;
}

void read_variables(SettingValues& values) {
  constexpr std::string_view kPrefix = "FRESHET_";
  Settings defaults;
  SettingTable table;
  defaults.bind(table);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry, variable = text.substr(0, text.find('='));
    if (!variable.starts_with(kPrefix) || variable == text) continue;
    if (const auto name = setting_of_variable(table, lowercase(variable.substr(kPrefix.size())))) {
      values[*name] = text.substr(variable.size() + 1);
    } else {
      log_warning(fmt::format("the variable {} names no setting and is ignored", variable));
    }
  }
}

}  // namespace

std::vector<std::string> preset_names(const std::string& setting) {
  std::vector<std::string> names;
  std::ranges::transform(presets_for(setting), std::back_inserter(names),
                         [](const auto& preset) { return preset.first; });
  return names;
}

void Settings::bind(SettingTable& table) {
  engine.bind(table);
  input.bind(table);
  items.bind_catalogue(table);
  kafka.bind(table);
  http.bind(table);
  cluster.bind(table);
  table.add("batch.max_events", max_batch_records, 1, 10'000'000);
  table.add_bytes("memory", memory_bytes, 128 * kMiB);
  table.add("threads", threads, 0, 256);
  table.add_span("checkpoint.interval", checkpoint_interval);
  table.add_span("erasure.deadline", erasure_deadline);
  table.add_choice("log.format", service_log_format, {{"text", LogFormat::kTimestamped}, {"json", LogFormat::kJson}});
}

// Each thread has scratch space for every item, so a machine with very many cores must not fill a small budget with it.
std::size_t Settings::threads_or_auto() const {
  constexpr std::size_t kAlwaysAffordable = 8, kMemoryPerThread = 128 * kMiB;
  if (threads > 0) return threads;
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1,
                                 std::max(kAlwaysAffordable, memory_bytes / kMemoryPerThread));
}

MemoryShares Settings::memory_shares(bool with_kafka, bool with_sorting) const {
  // The program itself, its libraries, and the lists on their way out.
  constexpr std::size_t kFixedBytes = 48 * kMiB;
  // This covers an event, another that is read ahead, and what a round derives from the event.
  constexpr std::size_t kBytesPerRecord = 500;
  MemoryShares shares;
  shares.store_bytes = memory_bytes / 10;
  shares.kafka_bytes = with_kafka ? std::min(memory_bytes / 16, 128 * kMiB) : 0;
  shares.sort_bytes = with_sorting ? std::min(memory_bytes / 16, 256 * kMiB) : 0;
  const std::size_t taken =
      kFixedBytes + kBytesPerRecord * max_batch_records + shares.store_bytes + shares.kafka_bytes + shares.sort_bytes;
  if (taken + 16 * kMiB > memory_bytes) {
    throw UsageError(fmt::format("batch.max_events={} does not fit in memory={}MiB; lower the one or raise the other",
                                 max_batch_records, memory_bytes / kMiB));
  }
  // The remaining eighth allows for the allocator's fragmentation.
  shares.engine_bytes = (memory_bytes - taken) / 8 * 7;
  return shares;
}

Settings Settings::from(const SettingValues& values) {
  Settings settings;
  SettingTable table;
  settings.bind(table);
  SettingValues all = values;
  add_preset("input.preset", all);
  add_preset("items.preset", all);
  for (const auto& [name, text] : all) table.set(name, text);
  settings.items.registry = settings.input.registry;
  settings.input.weighs_returns = settings.engine.types.weights().contains("return");
  settings.input.rating_scale = settings.engine.rating_scale;
  for (const auto& [type, span] : settings.engine.recommend.repeat_after) {
    if (type != "rating" && type != "untyped" && !settings.engine.types.canonical(type)) {
      throw UsageError(fmt::format(
          "recommend.repeat_after.{}: there is no such type; name one of those in weights.*, or rating, or untyped",
          type));
    }
  }
  const Scenarios checked(settings.engine);
  return settings;
}

SettingValues gather_settings(const std::string& config_path, const std::vector<std::string>& flags) {
  SettingValues values;
  const auto layer = [&values](const SettingValues& later) {
    // An event type can be written in several ways. Normalise it, so that a later layer overrides any spelling.
    for (const auto& [name, text] : later) values[is_about_a_type(name) ? EventTypes::spelling(name) : name] = text;
  };
  SettingValues from_file, from_variables;
  if (!config_path.empty()) read_config(config_path, from_file);
  read_variables(from_variables);
  layer(from_file);
  layer(from_variables);
  for (const std::string& flag : flags) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--set takes NAME=VALUE, not '{}'", flag));
    layer({{std::string(trimmed(flag.substr(0, equals))), flag.substr(equals + 1)}});
  }
  return values;
}

}  // namespace freshet
