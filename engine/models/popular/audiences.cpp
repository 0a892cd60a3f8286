#include "engine/models/popular/audiences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace freshet {

Audiences::Audiences(const Cells& cells, Tables& tables, bool discard_stored)
    : cells_(cells), tables_(tables), slots_(tables, TableTag::kAudienceSlots, TableTag::kAudiences) {
  if (discard_stored) slots_.keep_only({});
}

std::string Audiences::name_of(const Scenario& scenario) {
  return fmt::format("[{}] within {}", fmt::join(scenario.types, ","), SettingTable::format_span(scenario.period));
}

void Audiences::configure(const Scenarios& scenarios, bool rebuilding) {
  std::set<std::string> names;
  for (const auto& [name, scenario] : scenarios.all()) {
    if (scenario.model == RecommendModel::kPopular) names.insert(name_of(scenario));
  }
  std::erase_if(audiences_, [&names](const auto& entry) { return !names.contains(entry.first); });
  slots_.keep_only(names);
  for (const auto& [name, scenario] : scenarios.all()) {
    if (scenario.model != RecommendModel::kPopular) continue;
    const Slots::Slot slot = slots_.claim(name_of(scenario));
    Audience& audience = audiences_.try_emplace(name_of(scenario), cells_, scenario, tables_, slot.tag).first->second;
    if (slot.is_new && !rebuilding) audience.count_all_cells();
  }
}

std::bitset<256> Audiences::kinds() const {
  std::bitset<256> all;
  for (const auto& entry : audiences_) all |= entry.second.kinds();
  return all;
}

void Audiences::apply(const Delta& delta) {
  const Fact* const facts = delta.facts.data();
  for (const FactsChange& change : delta.fact_changes) {
    for (auto& entry : audiences_)
      entry.second.count(change.item, {facts + change.before, facts + change.after},
                         {facts + change.after, facts + change.end});
  }
}

void Audiences::update(const Budget& /*budget*/) {
  for (auto& entry : audiences_) entry.second.move_on();
}

void Audiences::verify(std::vector<std::string>& differences, const ReportProgress& /*progress*/) {
  for (const auto& [name, audience] : audiences_) {
    if (!audience.equals_recount()) differences.push_back("the users of the types " + name + " differ");
  }
}

std::size_t Audiences::resident_bytes() const {
  std::size_t bytes = 0;
  for (const auto& entry : audiences_) bytes += entry.second.resident_bytes();
  return bytes;
}

}  // namespace freshet
