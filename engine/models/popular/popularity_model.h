#pragma once

#include "engine/models/model.h"
#include "engine/models/popular/popularity_counts.h"
#include "engine/store/slots.h"

namespace freshet {

// Keeps the counts for the `popular` scenarios: one PopularityCounts for each combination of event types and period.
class PopularityModel final : public Model {
 public:
  PopularityModel(const Cells& cells, Tables& tables, bool discard_stored);
  // Adds and drops counts to match the scenarios. New counts are computed from the stored cells, unless a rebuild is
  // about to replay them all.
  void configure(const Scenarios& scenarios, bool rebuilding);
  std::bitset<256> kinds() const;

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;
  std::size_t resident_bytes() const override;

  const PopularityCounts& of(const Scenario& scenario) const { return counts_.at(name_of(scenario)); }

 private:
  static std::string name_of(const Scenario& scenario);

  const Cells& cells_;
  Tables& tables_;
  Slots slots_;
  std::map<std::string, PopularityCounts> counts_;
};

}  // namespace freshet
