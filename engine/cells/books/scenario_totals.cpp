#include "engine/cells/books/scenario_totals.h"

namespace freshet {
namespace {

// Events can name any scenario. To bound the memory, names beyond this many are counted together as "(other)".
constexpr std::size_t kMostScenarioNames = 1000;

std::uint64_t day_key(Currency currency, ScenarioId scenario, Time time) {
  const auto day = static_cast<std::int32_t>(time / kDay - static_cast<int>(time % kDay < 0));
  return std::uint64_t{currency.letters} << 48 | std::uint64_t{scenario} << 32 | static_cast<std::uint32_t>(day);
}

}  // namespace

ScenarioTotals::ScenarioTotals(Tables& tables)
    : days_(tables, TableTag::kDailyTotals),
      record_(tables, TableTag::kScenarioTotals,
              [this](ByteWriter& out) {
                for (const auto& [name, tallies] : std::span(scenarios_).subspan(1)) {
                  out.put_all(name);
                  write_tallies(tallies, out);
                }
              }),
      places_record_(tables, TableTag::kPlaceTotals, [this](ByteWriter& out) {
        for (const std::vector<PlaceTally>& places : places_) out.put_all(places);
      }) {
  places_record_.load([this](ByteReader& in) {
    while (!in.done()) in.get_all(places_.emplace_back());
  });
  record_.load([this](ByteReader& in) {
    while (!in.done()) {
      const ScenarioId number = intern(std::string(in.get_text()), true);
      scenarios_[number].second = read_tallies(in);
    }
  });
}

ScenarioId ScenarioTotals::intern(const std::string& scenario, bool is_configured) {
  if (const auto found = numbers_.find(scenario); found != numbers_.end()) return found->second;
  if (!is_configured && scenarios_.size() > kMostScenarioNames) return intern("(other)", true);
  scenarios_.emplace_back(scenario, Tallies());
  return numbers_[scenario] = static_cast<ScenarioId>(scenarios_.size() - 1);
}

void ScenarioTotals::count(ScenarioId scenario, Time time, const Tally& more, Currency currency) {
  if (scenario == kNoScenario || more.empty()) return;
  scenarios_[scenario].second[currency].add(more);
  days_.edit(day_key(currency, scenario, time)).add(more);
}

void ScenarioTotals::count_place(ScenarioId scenario, std::uint8_t place, const Tally& more) {
  if (scenario == kNoScenario || place == 0) return;
  if (places_.size() <= scenario) places_.resize(scenario + std::size_t{1});
  std::vector<PlaceTally>& places = places_[scenario];
  if (places.size() < place) places.resize(place);
  places[place - 1].impressions += more.impressions;
  places[place - 1].clicks += more.clicks;
}

void ScenarioTotals::add_sales_to(Tallies& sales) const {
  for (const auto& [name, tallies] : scenarios_) {
    for (const auto& [currency, tally] : tallies) {
      if (!tally.empty()) sales[currency].add(tally);
    }
  }
}

void ScenarioTotals::report(const Scenarios& scenarios, const Exchange& exchange, bool by_day,
                            Outcomes& outcomes) const {
  for (const auto& [name, tallies] : scenarios_) {
    const auto known = scenarios.all().find(name);
    const Outcome total = exchange.outcome_of(tallies);
    if (total != Outcome() || (known != scenarios.all().end() && known->second.is_configured))
      outcomes.scenarios[name].total = total;
  }
  for (std::size_t scenario = 0; scenario < places_.size(); ++scenario) {
    for (int place = 1; const auto [impressions, clicks] : places_[scenario]) {
      if (impressions != 0 || clicks != 0)
        outcomes.scenarios[scenarios_[scenario].first].by_place[place] = {.impressions = impressions, .clicks = clicks};
      ++place;
    }
  }
  if (!by_day) return;
  days_.for_each([&](std::uint64_t key, const Tally& day) {
    outcomes.scenarios[name_of(static_cast<ScenarioId>(key >> 32))].by_day[static_cast<std::int32_t>(key)] +=
        exchange.outcome_of({static_cast<std::uint16_t>(key >> 48)}, day);
  });
}

}  // namespace freshet
