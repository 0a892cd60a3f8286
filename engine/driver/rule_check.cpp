#include "engine/driver/rule_check.h"

#include "engine/base/errors.h"

namespace freshet {

RuleCheck::RuleCheck(const Catalog& catalog, const EngineSettings& settings, const SettingValues& stored_scenarios)
    : catalog_(catalog), settings_(settings) {
  try {
    for (const WrongRule& rule : wrong_among(stored_scenarios)) tolerated_.insert(rule.subject);
  } catch (const UsageError&) {
    // The stored scenarios do not fit the current settings, so they are being replaced. Check all of the new ones.
    tolerated_.clear();
  }
}

std::vector<WrongRule> RuleCheck::wrong_among(const SettingValues& scenarios) const {
  if (scenarios.empty() || catalog_.terms().described_items() == 0) return {};
  EngineSettings changed = settings_;
  changed.scenarios = scenarios;
  return wrong_rules(catalog_, Scenarios(changed));
}

void RuleCheck::check(const SettingValues& scenarios) const {
  for (const WrongRule& rule : wrong_among(scenarios)) {
    if (!rule.was_right && !tolerated_.contains(rule.subject)) throw UsageError(rule.message);
  }
}

}  // namespace freshet
