#pragma once

#include "engine/answers/queries.h"
#include "engine/settings/condition.h"
#include "engine/settings/settings.h"

namespace freshet {

inline const std::string kDefaultScenario = "default";

// One kind of list, such as one widget. docs/settings.md describes each field.
struct Scenario {
  struct Boost {
    Condition when;
    double by = 0;
  };
  enum class For : std::uint8_t { kUser, kItem, kAll };

  std::string name;
  RecommendModel model = RecommendModel::kBlend;
  std::size_t k = 0;
  bool allows_seen = false;
  bool joins_variants = true;  // If true, a list has at most one variant of each product.
  Condition filter;
  std::vector<Boost> boosts;
  std::map<std::string, std::size_t> at_most;
  std::vector<Pin> pins;  // By place.
  std::vector<std::string> fields;
  std::size_t rest_after = 0;  // 0: never.
  double explore = 1;
  bool publish = false;
  std::vector<std::string> types;  // The event types that `popular` counts, sorted. Empty means all.
  Time period = 7 * kDay;
  bool is_configured = false;  // False for a built-in scenario that no setting mentions.

  // Whether the scenario makes a list for each user, a list for each item, or one list for everybody.
  For is_for() const;
  bool falls_back_to_trending() const;
  // Whether the scenario lists only items that the user has chosen before.
  bool lists_own_items() const;
  std::vector<const Condition*> conditions() const;  // The filter, and those of the boosts.
  // Whether a condition uses `now`, so that the lists can change without any event.
  bool depends_on_now() const;
  std::vector<Operand> operands(Operand::Kind kind) const;
  // Returns the name of every item attribute that the scenario's lists depend on.
  std::vector<std::string> attributes() const;
};

struct Experiment {
  enum class Goal : std::uint8_t { kPurchases, kRevenue, kClicks };

  std::string name, scenario;
  std::map<std::string, double> arms;  // Each scenario's share of the users, in any unit.
  Goal goal = Goal::kPurchases;
  // Spells out what is compared: the scenario, the arms' shares, and the settings in which the arms differ. Figures
  // that were counted under different definitions must not be mixed.
  std::string definition;

  // Assigns the user to an arm by hashing the experiment's name and the user's, so all instances and releases agree.
  const std::string& arm_of(std::string_view user) const;
};

// Returns the settings of a scenario and of an experiment, both called NAME, for the reference page.
std::map<std::string, SettingTable::Entry> scenario_entries();

// The built-in scenarios, and the scenarios and experiments that `scenarios.*` and `experiments.*` define.
class Scenarios {
 public:
  static constexpr std::size_t kMost = 100;  // The built-in scenarios do not count towards this limit.

  // Throws UsageError.
  explicit Scenarios(const EngineSettings& settings);

  const std::map<std::string, Scenario, std::less<>>& all() const { return scenarios_; }
  const std::map<std::string, Experiment>& experiments() const { return experiments_; }
  // An empty name means the default scenario. For an unknown name, throws RequestError and suggests the nearest one.
  const Scenario& named(std::string_view name) const;
  const Experiment* experiment_on(const Scenario& scenario) const;
  // Returns the names of the experiments whose figures a change to `next` drops, since it removes or redefines them.
  std::vector<std::string> experiments_ended_by(const Scenarios& next) const;
  // Whether the default or a configured scenario has this model.
  bool use(RecommendModel model) const;

 private:
  void check(const Scenario& scenario) const;
  void check(const Experiment& experiment) const;

  std::map<std::string, Scenario, std::less<>> scenarios_;
  std::map<std::string, Experiment> experiments_;
};

}  // namespace freshet
