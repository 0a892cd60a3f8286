#include "app/cluster/scenario_agreement.h"

#include <fmt/format.h>

#include "app/settings/remembered_settings.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// A new experiment starts this far in the future, because every instance must learn of it before reading the first
// event that counts. A dead owner's open transaction can delay the announcement by 30 s.
constexpr Time kExperimentNotice = kMinute;

}  // namespace

ScenarioAgreement::ScenarioAgreement(Engine& engine, const Settings& settings, ShardsTopic& topic, const Clock& clock)
    : engine_(engine), settings_(settings), topic_(topic), clock_(clock), given_(settings.engine.scenarios) {
  const std::optional<RememberedScenarios> before = RememberedScenarios::load(engine.metadata(), settings);
  const std::optional<AgreedScenarios> heard = topic.take_scenarios();
  agreed_ =
      heard ? *heard : AgreedScenarios{engine.settings().scenarios, engine.reader().outcomes(false).experiment_starts};
  if (!heard) topic.announce(agreed_);
  if (before && before->given != given_) {
    propose(given_);
    return;
  }
  try {
    apply(agreed_);
  } catch (const UsageError& error) {
    throw FatalError(
        fmt::format("this instance cannot take on its cluster's scenarios ({}). Give it the same ones", error.what()));
  }
  remember();
  if (agreed_.settings != given_)
    log_warning("serving the cluster's scenarios, which differ from those given here; SIGHUP gives these to all");
}

bool ScenarioAgreement::propose(const SettingValues& scenarios) {
  const AgreedScenarios proposal = with_starts(scenarios);
  const bool any_dropped = apply(proposal);
  if (proposal.settings != agreed_.settings) topic_.announce(proposal);
  agreed_ = proposal;
  given_ = scenarios;
  remember();
  return any_dropped;
}

bool ScenarioAgreement::follow() {
  const std::optional<AgreedScenarios> heard = topic_.take_scenarios();
  if (!heard) return false;
  agreed_ = *heard;
  remember();
  if (agreed_.settings != engine_.settings().scenarios) log_info("the cluster's scenarios have changed");
  try {
    return apply(agreed_);
  } catch (const UsageError& error) {
    log_error(fmt::format("this instance keeps its scenarios until it is restarted: {}", error.what()));
    return false;
  }
}

bool ScenarioAgreement::apply(const AgreedScenarios& scenarios) {
  const std::map<std::string, Time> starts = engine_.reader().outcomes(false).experiment_starts;
  const bool any_dropped = engine_.reconfigure(engine_settings_with(scenarios));
  for (const auto& [name, start] : scenarios.experiment_starts) {
    if ((starts.contains(name) && starts.at(name) == start) || engine_.stats().newest_time <= start) continue;
    log_warning(fmt::format(
        "this instance has read past the start of the experiment {}, so its report lacks some events. Start it from a "
        "backup of another, or ask those",
        name));
  }
  return any_dropped;
}

AgreedScenarios ScenarioAgreement::with_starts(const SettingValues& scenarios) const {
  AgreedScenarios proposal{scenarios};
  const Scenarios before(engine_settings_with(agreed_)), after(engine_settings_with(proposal));
  for (const auto& [name, experiment] : after.experiments()) {
    const auto old = before.experiments().find(name);
    const bool goes_on = old != before.experiments().end() && old->second.definition == experiment.definition &&
                         agreed_.experiment_starts.contains(name);
    proposal.experiment_starts[name] = goes_on
                                           ? agreed_.experiment_starts.at(name)
                                           : std::max(clock_.wall(), engine_.stats().newest_time) + kExperimentNotice;
  }
  return proposal;
}

EngineSettings ScenarioAgreement::engine_settings_with(const AgreedScenarios& scenarios) const {
  EngineSettings settings = engine_.settings();
  settings.scenarios = scenarios.settings;
  settings.experiment_starts = scenarios.experiment_starts;
  return settings;
}

void ScenarioAgreement::remember() {
  RememberedScenarios{given_, agreed_.settings}.save(engine_.metadata(), settings_);
}

}  // namespace freshet
