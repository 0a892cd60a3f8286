#pragma once

#include <set>

#include "engine/ranking/wrong_rules.h"

namespace freshet {

// Refuses scenarios that the catalogue shows to be wrong, while it is still easy to mend them. A rule that the state
// has lived with is only worth a warning: a service must not fail to restart because the last item on sale has been
// sold.
class RuleCheck {
 public:
  // At the opening of a state, with the scenarios of its last checkpoint. The references outlive it.
  RuleCheck(const Catalog& catalog, const EngineSettings& settings, const SettingValues& stored_scenarios);

  // Throws UsageError. Without a described item, nothing can be told.
  void check(const SettingValues& scenarios) const;

 private:
  std::vector<WrongRule> wrong_among(const SettingValues& scenarios) const;

  const Catalog& catalog_;
  const EngineSettings& settings_;
  std::set<std::string> tolerated_;
};

}  // namespace freshet
