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
  bool joins_variants = true;  // A list holds one variant of a product.
  Condition filter;
  std::vector<Boost> boosts;
  std::map<std::string, std::size_t> at_most;
  std::vector<Pin> pins;  // By place.
  std::vector<std::string> fields;
  std::size_t rest_after = 0;  // 0: never.
  double explore = 1;
  bool publish = false;
  std::vector<std::string> types;  // Of `popular`; sorted. Empty: all.
  Time period = 7 * kDay;
  bool is_configured = false;  // False for a built-in one that no setting names.

  // Whose id its published lists have.
  For is_for() const;
  bool has_filler() const;
  // Whether it lists what the user has chosen before, and nothing else.
  bool lists_own_items() const;
  std::vector<const Condition*> conditions() const;  // The filter, and those of the boosts.
  // Whether its lists can change by the passing of time alone.
  bool depends_on_now() const;
  std::vector<Operand> operands(Operand::Kind kind) const;
  // Every attribute that its lists depend on.
  std::vector<std::string> attributes() const;
};

struct Experiment {
  enum class Goal : std::uint8_t { kPurchases, kRevenue, kClicks };

  std::string name, scenario;
  std::map<std::string, double> arms;  // Each scenario's share of the users, in any unit.
  Goal goal = Goal::kPurchases;

  // It goes by the names alone, so all instances and releases agree.
  const std::string& arm_of(std::string_view user) const;
};

// A scenario and an experiment, both called NAME, with their keys, for the reference.
std::map<std::string, SettingTable::Entry> scenario_entries();

// What `scenarios.*` and `experiments.*` define, with the built-in scenarios.
class Scenarios {
 public:
  static constexpr std::size_t kMost = 100;  // Beside the built-in ones.

  // Throws UsageError.
  explicit Scenarios(const EngineSettings& settings);

  const std::map<std::string, Scenario, std::less<>>& all() const { return scenarios_; }
  const std::map<std::string, Experiment>& experiments() const { return experiments_; }
  // The empty name is the default's. Throws RequestError, with the name that was probably meant.
  const Scenario& named(std::string_view name) const;
  const Experiment* experiment_on(const Scenario& scenario) const;
  // Whether the default or a configured scenario has this model.
  bool use(RecommendModel model) const;

 private:
  void check(const Scenario& scenario) const;
  void check(const Experiment& experiment) const;

  std::map<std::string, Scenario, std::less<>> scenarios_;
  std::map<std::string, Experiment> experiments_;
};

}  // namespace freshet
