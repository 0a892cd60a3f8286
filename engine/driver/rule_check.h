#pragma once

#include <set>

#include "engine/ranking/wrong_rules.h"

namespace freshet {

// Refuses new scenario rules that the catalogue shows to be wrong, while they are still easy to fix. A wrong rule that
// the state already had causes only a warning: a service must not fail to restart because the last item on sale has
// been sold.
class RuleCheck {
 public:
  // Pass the scenarios of the state's last checkpoint. The catalogue and the settings must outlive this object.
  RuleCheck(const Catalog& catalog, const EngineSettings& settings, const SettingValues& stored_scenarios);

  // Throws UsageError for a wrong rule. If no item has a description yet, every rule passes.
  void check(const SettingValues& scenarios) const;

 private:
  std::vector<WrongRule> wrong_among(const SettingValues& scenarios) const;

  const Catalog& catalog_;
  const EngineSettings& settings_;
  std::set<std::string> tolerated_;
};

}  // namespace freshet
