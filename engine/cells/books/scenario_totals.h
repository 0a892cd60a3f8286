#pragma once

#include "engine/cells/books/exchange.h"
#include "engine/store/cached_table.h"

namespace freshet {

// What each scenario has earned: in total, by day, and by position in the list. The totals are anonymous, so they are
// kept through erasure and expiry.
class ScenarioTotals {
 public:
  explicit ScenarioTotals(Tables& tables);

  // Returns the scenario's id, and assigns one if the scenario is new.
  ScenarioId intern(const std::string& scenario, bool is_configured);
  ScenarioId number_of(std::string_view scenario) const {
    const auto found = numbers_.find(scenario);
    return found == numbers_.end() ? kNoScenario : found->second;
  }
  const std::string& name_of(ScenarioId scenario) const { return scenarios_[scenario].first; }

  void count(ScenarioId scenario, Time time, const Tally& more, Currency currency = {});
  void count_place(ScenarioId scenario, std::uint8_t place, const Tally& more);

  void add_sales_to(Tallies& sales) const;
  void report(const Scenarios& scenarios, const Exchange& exchange, bool by_day, Outcomes& outcomes) const;

 private:
  struct PlaceTally {
    std::int64_t impressions = 0, clicks = 0;
  };

  CachedTable<std::uint64_t, Tally> days_;  // Keyed by currency, scenario and day.
  SingleRecord record_, places_record_;
  std::vector<std::vector<PlaceTally>> places_;                    // Indexed by scenario and position.
  std::vector<std::pair<std::string, Tallies>> scenarios_ = {{}};  // Indexed by ScenarioId.
  std::map<std::string, ScenarioId, std::less<>> numbers_;
};

}  // namespace freshet
