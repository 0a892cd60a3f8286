#pragma once

#include "engine/settings/scenario.h"

namespace freshet::evaluation {

// What a list is for, and so what is sought in it.
enum class Target : std::uint8_t { kNextChoice, kNextItem, kRestOfOrder, kRepurchase, kRevisit, kNextEvent };

struct TargetWords {
  std::string_view name;  // In JSON.
  std::string_view heading;
  std::string_view sought;   // Ends the sentence "Sought in it: ...".
  std::string_view lacking;  // Why a log has no question.
};
const TargetWords& words_for(Target target);

struct Protocol {
  bool leave_one_out = false;
  std::size_t negatives = 0;  // With leave-one-out: rank among this many other items; 0: among all.
  std::size_t epochs = 0;     // With leave-one-out: more NCF passes before the questions.
  std::size_t k = 10;         // How much of a list counts.
  // It is asked as a request would. Empty: the published recommendations are judged.
  std::string scenario;
  AttributeValues params;
  Target target = Target::kNextChoice;
  bool repeats = false;            // Whether coming back to an item is a choice.
  std::vector<std::string> types;  // Of kNextEvent; empty: all.
  bool joins_variants = true;      // Whether any variant of the chosen product is a hit.
  bool needs_impressions = false;

  const std::string& judged() const { return scenario.empty() ? kDefaultScenario : scenario; }
  // Fits the questions to the scenario as the settings in force have it. What one of the variants can list counts for
  // them all. Throws UsageError.
  void aim(const SettingValues& in_force, const std::vector<SettingValues>& variants);
};

}  // namespace freshet::evaluation
