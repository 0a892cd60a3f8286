#pragma once

#include "engine/settings/scenario.h"

namespace freshet::evaluation {

// What a list is meant to predict.
enum class Target : std::uint8_t { kNextChoice, kNextItem, kRestOfOrder, kRepurchase, kRevisit, kNextEvent };

struct TargetWords {
  std::string_view name;  // In JSON.
  std::string_view heading;
  std::string_view sought;   // Ends the sentence "Sought in it: ...".
  std::string_view lacking;  // Explains why a log yields no question for this target.
};
const TargetWords& words_for(Target target);

struct Protocol {
  bool leave_one_out = false;
  std::size_t negatives = 0;  // With leave-one-out, rank among this many other items. 0 means all.
  std::size_t epochs = 0;     // With leave-one-out, the extra NCF passes before the questions.
  std::size_t k = 10;         // How many entries of a list are scored.
  // The scenario to judge, by sending it requests. If empty, the published recommendations are judged.
  std::string scenario;
  AttributeValues params;
  Target target = Target::kNextChoice;
  bool repeats = false;            // Whether coming back to an item is a choice.
  std::vector<std::string> types;  // The event types that kNextEvent counts. Empty means all.
  bool joins_variants = true;      // Whether any variant of the chosen product is a hit.
  bool needs_impressions = false;

  const std::string& judged() const { return scenario.empty() ? kDefaultScenario : scenario; }
  // Sets the target and its options from the judged scenario under the current settings. If any variant can list
  // repeats or needs impressions, all variants are judged that way. Throws UsageError.
  void fit_to_scenario(const SettingValues& in_force, const std::vector<SettingValues>& variants);
};

}  // namespace freshet::evaluation
