#include "app/evaluation/variants.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/settings/settings.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet::evaluation {
namespace {

constexpr std::string_view kWeightPrefix = "weights.";
constexpr std::size_t kMostCombinations = 64;

bool shapes_results(const std::string& name) {
  EngineSettings settings;
  SettingTable table;
  settings.bind(table);
  if (name.starts_with("scenarios.")) return !name.ends_with(".publish") && !name.ends_with(".fields");
  if (name.starts_with("experiments.") || name == "attribution.window" || name == "publish.kinds") return false;
  return name == "batch.max_events" || table.knows(name);
}

Alternatives parse_flag(const std::string& flag) {
  const std::size_t equals = flag.find('=');
  if (equals == std::string::npos || trimmed(flag.substr(equals + 1)).empty())
    throw UsageError(fmt::format("--compare takes NAME=A,B,C, such as neighbors.k=10,30,100, not '{}'", flag));
  Alternatives alternatives{std::string(trimmed(flag.substr(0, equals)))};
  if (alternatives.name.starts_with(kWeightPrefix)) alternatives.name = EventTypes::spelling(alternatives.name);
  for (std::string value : SettingTable::split_list(flag.substr(equals + 1))) {
    std::ranges::replace(value, '+', ',');
    Settings settings;
    SettingTable table;
    settings.bind(table);
    table.set(alternatives.name, value);
    if (std::ranges::count(alternatives.values, value) == 0) alternatives.values.push_back(value);
  }
  if (alternatives.name.starts_with("input.") || alternatives.name == "ratings.scale") {
    throw UsageError(
        fmt::format("{} changes what the log says, so its values cannot be compared on the same choices; "
                    "run evaluate once for each, with --set",
                    alternatives.name));
  }
  if (!shapes_results(alternatives.name))
    throw UsageError(fmt::format("{} changes no recommendation or prediction; leave it out", alternatives.name));
  return alternatives;
}

}  // namespace

bool Alternatives::affects(Task task) const {
  if (name == "window" || name.starts_with(kWeightPrefix)) return true;
  return name.starts_with("predict.") == (task == Task::kRatings);
}

std::vector<Alternatives> parse_alternatives(const std::vector<std::string>& flags) {
  std::vector<Alternatives> compared;
  std::size_t count = 1;
  for (const std::string& flag : flags) {
    Alternatives alternatives = parse_flag(flag);
    if (std::ranges::count(compared, alternatives.name, &Alternatives::name) > 0)
      throw UsageError(fmt::format("--compare names {} twice; give all of its values at once", alternatives.name));
    count *= alternatives.values.size();
    if (count > kMostCombinations)
      throw UsageError(fmt::format("--compare gives over {} combinations; try fewer at a time", kMostCombinations));
    compared.push_back(std::move(alternatives));
  }
  return compared;
}

std::vector<SettingValues> combinations(const std::vector<Alternatives>& compared, Task task) {
  std::vector<SettingValues> all(1);
  for (const Alternatives& alternatives : compared) {
    if (!alternatives.affects(task)) continue;
    std::vector<SettingValues> longer;
    for (const SettingValues& shorter : all) {
      for (const std::string& value : alternatives.values)
        longer.push_back(changed(shorter, {{alternatives.name, value}}));
    }
    all = std::move(longer);
  }
  return all;
}

SettingValues changed(SettingValues values, const SettingValues& changes) {
  for (const auto& [name, value] : changes) values[name] = value;
  return values;
}

void admit_compared_types(const std::vector<Alternatives>& compared, SettingValues& values) {
  const EventTypes types = Settings::from(values).engine.types;
  for (const Alternatives& alternatives : compared) {
    if (!alternatives.name.starts_with(kWeightPrefix)) continue;
    const std::optional<std::string> type = types.canonical(alternatives.name.substr(kWeightPrefix.size()));
    values.try_emplace(alternatives.name, fmt::format("{}", type ? types.weight(*type) / 100.0 : 0));
  }
}

std::string value_in_force(const SettingValues& values, const std::string& name) {
  Settings settings = Settings::from(values);
  SettingTable table;
  settings.bind(table);
  return table.values()[name];
}

bool is_in_force(const SettingValues& values, const std::string& name, const std::string& value) {
  const SettingValues others = changed(values, {{name, value}});
  const std::string scenario = scenario_named_by(name);
  if (scenario.empty() || values.contains(name)) return value_in_force(values, name) == value_in_force(others, name);
  // A scenario's defaults depend on its model and are not listed as values, so compare the resulting scenarios.
  const auto traits = [&scenario](const SettingValues& given) {
    const Scenario made = scenario_in(given, scenario);
    return std::tuple(made.model, made.k, made.allows_seen, made.joins_variants, made.filter.is_empty(), made.at_most,
                      made.rest_after, made.explore, made.types, made.period);
  };
  return traits(values) == traits(others);
}

std::string scenario_named_by(const std::string& setting) {
  constexpr std::string_view kPrefix = "scenarios.";
  if (!setting.starts_with(kPrefix)) return "";
  return setting.substr(kPrefix.size(), setting.find('.', kPrefix.size()) - kPrefix.size());
}

Scenario scenario_in(const SettingValues& values, const std::string& name) {
  return Scenarios(Settings::from(values).engine).named(name);
}

}  // namespace freshet::evaluation
