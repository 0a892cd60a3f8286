#include "engine/models/popular/popularity_model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace freshet {

PopularityModel::PopularityModel(const Cells& cells, Tables& tables, bool discard_stored)
    : cells_(cells), tables_(tables), slots_(tables, TableTag::kPopularitySlots, TableTag::kPopularityCounts) {
  if (discard_stored) slots_.keep_only({});
}

std::string PopularityModel::name_of(const Scenario& scenario) {
  return fmt::format("[{}] within {}", fmt::join(scenario.types, ","), SettingTable::format_span(scenario.period));
}

void PopularityModel::configure(const Scenarios& scenarios, bool rebuilding) {
  std::set<std::string> names;
  for (const auto& [name, scenario] : scenarios.all()) {
    if (scenario.model == RecommendModel::kPopular) names.insert(name_of(scenario));
  }
  std::erase_if(counts_, [&names](const auto& entry) { return !names.contains(entry.first); });
  slots_.keep_only(names);
  for (const auto& [name, scenario] : scenarios.all()) {
    if (scenario.model != RecommendModel::kPopular) continue;
    const Slots::Slot slot = slots_.claim(name_of(scenario));
    PopularityCounts& counts =
        counts_.try_emplace(name_of(scenario), cells_, scenario, tables_, slot.tag).first->second;
    if (slot.is_new && !rebuilding) counts.count_all_cells();
  }
}

std::bitset<256> PopularityModel::kinds() const {
  std::bitset<256> all;
  for (const auto& entry : counts_) all |= entry.second.kinds();
  return all;
}

void PopularityModel::apply(const Delta& delta) {
  const Fact* const facts = delta.facts.data();
  for (const FactsChange& change : delta.fact_changes) {
    for (auto& entry : counts_)
      entry.second.count(change.item, {facts + change.before, facts + change.after},
                         {facts + change.after, facts + change.end});
  }
}

Steps PopularityModel::update(const Budget& /*budget*/) {
  for (auto& entry : counts_) co_yield entry.second.move_on();
}

void PopularityModel::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  for (const auto& [name, counts] : counts_) {
    if (!counts.equals_recount()) differences.push_back("the users of the types " + name + " differ");
  }
}

std::size_t PopularityModel::resident_bytes() const {
  std::size_t bytes = 0;
  for (const auto& entry : counts_) bytes += entry.second.resident_bytes();
  return bytes;
}

}  // namespace freshet
