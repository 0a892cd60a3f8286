#include "engine/settings/scenario.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>

#include "engine/base/errors.h"
#include "engine/base/random.h"
#include "engine/base/stable_hash.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

constexpr std::size_t kLongestScenarioName = 64;

// Groups the settings that start with `prefix` by the next part of their name. The keys in a group keep the prefix.
std::map<std::string, SettingValues> grouped_by_name(const SettingValues& values, const std::string& prefix) {
  std::map<std::string, SettingValues> groups;
  for (const auto& [key, text] : values) {
    if (!key.starts_with(prefix)) continue;
    const std::size_t end = key.find('.', prefix.size());
    SettingValues& group = groups[key.substr(prefix.size(), end - prefix.size())];
    if (end != std::string::npos || !text.empty()) group[key] = text;
  }
  return groups;
}

void check_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-';
  };
  if (name.empty() || name.size() > kLongestScenarioName || !std::ranges::all_of(name, is_plain))
    throw UsageError(fmt::format("'{}' cannot name a scenario or an experiment: use up to {} letters, digits, _ and -",
                                 printable(name), kLongestScenarioName));
}

void add_condition(SettingTable& table, const std::string& name, Condition& field) {
  table.add_custom(
      name, "A condition", [&field](const std::string& text) { field = Condition::parse(text); }, [] { return ""; });
}

std::vector<std::string> counted_types(const std::vector<std::string>& given, const EventTypes& types,
                                       const std::string& setting) {
  std::vector<std::string> names;
  for (const std::string& type : given) {
    const std::string spelled = EventTypes::spelling(type);
    const std::string name = types.canonical(type).value_or(spelled);
    if (name != "rating" && name != "untyped" && !types.weights().contains(name))
      throw UsageError(
          fmt::format("{}: there is no type '{}'; name those in weights.*, or rating, or untyped", setting, type));
    names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

// The members of an array of tables are numbered from 1.
template <class Member, class Bind>
void add_array(SettingTable& table, const std::string& name, const SettingValues& given, std::size_t most,
               std::vector<Member>& members, const Bind& bind) {
  const std::map<std::string, SettingValues> numbered = grouped_by_name(given, name + ".");
  if (numbered.size() > most) throw UsageError(fmt::format("{} can have {} entries at most", name, most));
  members.resize(numbered.size());
  for (std::size_t at = 0; const auto& entry : numbered) bind(fmt::format("{}.{}.", name, entry.first), members[at++]);
  const auto parse = [](const std::string& text) {
    if (!text.empty()) throw UsageError("expected an array of tables in the --config file");
  };
  table.add_custom(name, fmt::format("An array of up to {} tables", most), parse, [] { return ""; });
}

void bind_scenario(SettingTable& table, Scenario& scenario, const SettingValues& given) {
  using enum RecommendModel;
  static constexpr double kHighestCap = 1000;
  const std::string prefix = "scenarios." + scenario.name + ".";
  table.add_choice(prefix + "model", scenario.model,
                   {{"blend", kBlend},
                    {"item_knn", kItemKnn},
                    {"user_knn", kUserKnn},
                    {"ncf", kNcf},
                    {"trending", kTrending},
                    {"similar", kSimilar},
                    {"together", kTogether},
                    {"again", kAgain},
                    {"recent", kRecent},
                    {"popular", kPopular},
                    {"audience", kAudience}});
  table.add(prefix + "k", scenario.k, 1, 1000);
  table.add_choice(prefix + "seen", scenario.allows_seen, {{"hide", false}, {"allow", true}});
  table.add_choice(prefix + "variants", scenario.joins_variants, {{"one", true}, {"all", false}});
  add_condition(table, prefix + "filter", scenario.filter);
  add_array(table, prefix + "boosts", given, kMostBoosts, scenario.boosts,
            [&](const std::string& own, Scenario::Boost& boost) {
              add_condition(table, own + "when", boost.when);
              table.add(own + "by", boost.by, kLeastBoost, kGreatestBoost);
            });
  add_array(table, prefix + "pins", given, kMostPins, scenario.pins, [&](const std::string& own, Pin& pin) {
    table.add(own + "item", pin.item);
    table.add(own + "at", pin.at, 1, kLastPinnedPlace);
  });
  table.add_family(
      prefix + "at_most.", "ATTRIBUTE", SettingTable::describe_range(1, kHighestCap),
      [&scenario](const std::string& attribute, const std::string& text) {
        scenario.at_most[lowercase(attribute)] =
            static_cast<std::size_t>(SettingTable::parse_number(text, 1, kHighestCap));
      },
      [] { return SettingValues(); });
  table.add(prefix + "fields", scenario.fields);
  table.add(prefix + "rest_after", scenario.rest_after, 0, 1000);
  table.add(prefix + "explore", scenario.explore, 0, 10);
  table.add(prefix + "publish", scenario.publish);
  table.add(prefix + "types", scenario.types);
  table.add_span(prefix + "period", scenario.period);
}

void configure(Scenario& scenario, const SettingValues& given, const EngineSettings& settings) {
  using enum RecommendModel;
  const std::string prefix = "scenarios." + scenario.name + ".";
  SettingTable table;
  bind_scenario(table, scenario, given);
  for (const auto& [name, text] : given) table.set(name, text);

  if (given.contains(prefix + "model") && !given.contains(prefix + "seen") && scenario.name != "next")
    scenario.allows_seen = scenario.model > kTrending;
  if (scenario.model != kPopular && (given.contains(prefix + "types") || given.contains(prefix + "period")))
    throw UsageError(fmt::format("{}types and period are for model = \"popular\"", prefix));
  scenario.types = counted_types(scenario.types, settings.types, prefix + "types");
  for (std::string& field : scenario.fields) field = lowercase(field);
  std::ranges::stable_sort(scenario.pins, {}, &Pin::at);
  scenario.is_configured = true;
}

void bind_experiment(SettingTable& table, Experiment& experiment) {
  using enum Experiment::Goal;
  static constexpr double kLeastShare = 0.001, kMostShare = 1e6;
  const std::string prefix = "experiments." + experiment.name + ".";
  table.add(prefix + "scenario", experiment.scenario);
  table.add_choice(prefix + "goal", experiment.goal,
                   {{"purchases", kPurchases}, {"revenue", kRevenue}, {"clicks", kClicks}});
  table.add_family(
      prefix + "arms.", "SCENARIO", SettingTable::describe_range(kLeastShare, kMostShare),
      [&experiment](const std::string& arm, const std::string& text) {
        experiment.arms[arm] = SettingTable::parse_number(text, kLeastShare, kMostShare);
      },
      [] { return SettingValues(); });
}

Experiment experiment_from(const std::string& name, const SettingValues& given) {
  Experiment experiment{name};
  SettingTable table;
  bind_experiment(table, experiment);
  for (const auto& [key, text] : given) table.set(key, text);
  return experiment;
}

// A setting that all arms share is left out, so that one edit to them all, such as a new pin, lets the experiment go
// on.
std::string definition_of(const Experiment& experiment, const SettingValues& settings) {
  std::string definition = experiment.scenario;
  std::map<std::string, std::vector<std::string>> arms_by_setting;
  for (const auto& [arm, share] : experiment.arms) {
    definition += fmt::format(" {}={}", arm, share);
    const std::string prefix = fmt::format("scenarios.{}.", arm);
    for (const auto& [name, text] : settings) {
      if (name.starts_with(prefix) && name != prefix + "publish" && name != prefix + "fields")
        arms_by_setting[fmt::format("{}={}", name.substr(prefix.size()), text)].push_back(arm);
    }
  }
  for (const auto& [setting, arms] : arms_by_setting) {
    if (arms.size() < experiment.arms.size()) definition += fmt::format("\n{}: {}", fmt::join(arms, ","), setting);
  }
  return definition;
}

}  // namespace

std::map<std::string, SettingTable::Entry> scenario_entries() {
  Scenario scenario{"NAME", RecommendModel::kBlend};
  Experiment experiment{"NAME"};
  SettingTable table;
  bind_scenario(table, scenario, {{"scenarios.NAME.boosts.N", ""}, {"scenarios.NAME.pins.N", ""}});
  bind_experiment(table, experiment);
  std::map<std::string, SettingTable::Entry> entries = table.entries();
  entries["scenarios.NAME"].accepts = entries["experiments.NAME"].accepts = fmt::format(
      "Up to {} tables, named with up to {} letters, digits, `_` and `-`", Scenarios::kMost, kLongestScenarioName);
  return entries;
}

Scenario::For Scenario::is_for() const {
  if (model == RecommendModel::kPopular) return For::kAll;
  return model == RecommendModel::kSimilar || model == RecommendModel::kTogether || model == RecommendModel::kAudience
             ? For::kItem
             : For::kUser;
}

bool Scenario::falls_back_to_trending() const {
  return model != RecommendModel::kTogether && model != RecommendModel::kPopular &&
         model != RecommendModel::kAudience && !lists_own_items();
}

bool Scenario::lists_own_items() const { return model == RecommendModel::kAgain || model == RecommendModel::kRecent; }

std::vector<const Condition*> Scenario::conditions() const {
  std::vector<const Condition*> all = {&filter};
  std::ranges::transform(boosts, std::back_inserter(all), [](const Boost& boost) { return &boost.when; });
  return all;
}

bool Scenario::depends_on_now() const { return !operands(Operand::Kind::kNow).empty(); }

std::vector<Operand> Scenario::operands(Operand::Kind kind) const {
  std::vector<Operand> found;
  for (const Condition* condition : conditions())
    std::ranges::move(condition->operands(kind), std::back_inserter(found));
  return found;
}

std::vector<std::string> Scenario::attributes() const {
  std::vector<std::string> names = fields;
  for (const Operand::Kind kind : kKindsOfAttributes)
    std::ranges::transform(operands(kind), std::back_inserter(names), &Operand::name);
  std::ranges::transform(at_most, std::back_inserter(names), [](const auto& cap) { return cap.first; });
  return names;
}

const std::string& Experiment::arm_of(std::string_view user) const {
  double total = 0;
  for (const auto& arm : arms) total += arm.second;
  double left = total * Random{Random{stable_hash(name)}.next() ^ stable_hash(user)}.unit();
  for (const auto& [arm, share] : arms) {
    if ((left -= share) < 0) return arm;
  }
  return arms.rbegin()->first;
}

Scenarios::Scenarios(const EngineSettings& settings) {
  using enum RecommendModel;
  const std::size_t k = settings.recommend.k;
  for (const Scenario& built_in : std::initializer_list<Scenario>{
           {kDefaultScenario, settings.recommend.model, k},
           {"next", kBlend, k, true},
           {"similar", kSimilar, k, true},
           {"together", kTogether, k, true},
           {"again", kAgain, k, true},
           {"recent", kRecent, k, true},
           {"audience", kAudience, k, true},
           {.name = "best_sellers", .model = kPopular, .k = k, .allows_seen = true, .types = {"purchase"}}})
    scenarios_[built_in.name] = built_in;
  const std::size_t built_in_count = scenarios_.size();

  for (const auto& [name, given] : grouped_by_name(settings.scenarios, "scenarios.")) {
    check_name(name);
    configure(scenarios_.try_emplace(name, Scenario{name, kBlend, k}).first->second, given, settings);
  }
  for (const auto& [name, given] : grouped_by_name(settings.scenarios, "experiments.")) {
    check_name(name);
    Experiment& experiment = experiments_[name] = experiment_from(name, given);
    experiment.definition = definition_of(experiment, settings.scenarios);
  }
  if (scenarios_.size() > built_in_count + kMost || experiments_.size() > kMost)
    throw UsageError(
        fmt::format("there can be {} scenarios at most beside the built-in ones, and as many experiments", kMost));
  for (const auto& entry : experiments_) check(entry.second);
  for (const auto& entry : scenarios_) check(entry.second);

  const Scenario& usual = named(kDefaultScenario);
  if (usual.is_for() != Scenario::For::kUser ||
      (settings.publishes(ListKind::kRecommendations) && !usual.operands(Operand::Kind::kParameter).empty()))
    throw UsageError(
        "scenarios.default makes the published recommendations, so it needs a model for users, and no $parameter");
  if (settings.ncf.model == NcfModel::kOff && (use(kNcf) || settings.publishes(ListKind::kEmbeddingNeighbors)))
    throw UsageError(
        "recommend.model=ncf, a scenario with that model and embedding_neighbors need an NCF model, but ncf.model is "
        "off");
}

void Scenarios::check(const Scenario& scenario) const {
  const auto refuse = [&scenario](std::string_view why) {
    throw UsageError(fmt::format("scenarios.{}: {}", scenario.name, why));
  };
  if (std::ranges::any_of(scenario.boosts,
                          [](const Scenario::Boost& boost) { return boost.when.is_empty() || boost.by == 0; }))
    refuse("a boost needs both `when` and `by`");
  if (std::ranges::any_of(scenario.pins, [](const Pin& pin) { return pin.item.empty() || pin.at == 0; }))
    refuse("a pin needs both `item` and `at`");
  if (std::ranges::adjacent_find(scenario.pins, {}, &Pin::at) != scenario.pins.end())
    refuse("two pins have the same place");
  if (scenario.model == RecommendModel::kAudience &&
      (scenario.publish || !scenario.filter.is_empty() || !scenario.boosts.empty() || !scenario.pins.empty() ||
       !scenario.at_most.empty() || !scenario.fields.empty()))
    refuse("an audience is a list of users, so it takes no rules or fields of items, and cannot be published");
  if (!scenario.publish) return;
  std::vector<const Scenario*> arms = {&scenario};
  if (const Experiment* experiment = experiment_on(scenario))
    std::ranges::transform(experiment->arms, std::back_inserter(arms),
                           [this](const auto& arm) { return &named(arm.first); });
  for (const Scenario* arm : arms) {
    if (!arm->operands(Operand::Kind::kParameter).empty())
      refuse("a published list has no request to give it a $parameter");
    if (arms.size() > 1 && arm->is_for() != Scenario::For::kUser)
      refuse("a published list can follow an experiment only if all its arms are for users");
  }
}

void Scenarios::check(const Experiment& experiment) const {
  try {
    if (experiment.scenario.empty() || experiment.arms.size() < 2)
      throw UsageError("it needs a `scenario`, and two `arms` or more");
    for (const auto& arm : experiment.arms) named(arm.first);
    if (experiment_on(named(experiment.scenario)) != &experiment)
      throw UsageError("its scenario is in another experiment too");
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("experiments.{}: {}", experiment.name, error.what()));
  }
}

const Scenario& Scenarios::named(std::string_view name) const {
  if (const auto found = scenarios_.find(name.empty() ? kDefaultScenario : name); found != scenarios_.end())
    return found->second;
  std::vector<std::string> names;
  std::ranges::transform(scenarios_, std::back_inserter(names), [](const auto& entry) { return entry.first; });
  name = name.substr(0, kLongestScenarioName);
  throw RequestError(fmt::format("there is no scenario '{}'; did you mean '{}'?", printable(std::string(name)),
                                 nearest_word(name, names)));
}

const Experiment* Scenarios::experiment_on(const Scenario& scenario) const {
  for (const auto& entry : experiments_) {
    if (entry.second.scenario == scenario.name) return &entry.second;
  }
  return nullptr;
}

std::vector<std::string> Scenarios::experiments_ended_by(const Scenarios& next) const {
  std::vector<std::string> names;
  for (const auto& [name, experiment] : experiments_) {
    const auto found = next.experiments_.find(name);
    if (found == next.experiments_.end() || found->second.definition != experiment.definition) names.push_back(name);
  }
  return names;
}

bool Scenarios::use(RecommendModel model) const {
  return std::ranges::any_of(scenarios_, [model](const auto& entry) {
    return entry.second.model == model && (entry.second.is_configured || entry.first == kDefaultScenario);
  });
}

}  // namespace freshet
