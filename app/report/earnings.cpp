#include "app/report/earnings.h"

#include <fmt/format.h>

#include <boost/json/value.hpp>

#include "app/messages/dropped_events.h"
#include "app/messages/progress.h"
#include "app/messages/table.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/timestamps.h"
#include "engine/cells/feedback_notes.h"

namespace freshet {
namespace {

std::string date_of_day(std::int32_t day) { return format_time(day * kDay).substr(0, 10); }

boost::json::object outcome_as_json(const Outcome& outcome) {
  boost::json::object json = {{"impressions", outcome.impressions},
                              {"clicks", outcome.clicks},
                              {"purchases", outcome.purchases},
                              {"revenue", revenue_of(outcome)}};
  boost::json::object apart;
  for (const auto& [currency, amount] : outcome.revenue_apart) apart[currency.name()] = in_units(amount);
  if (!apart.empty()) json["revenue_apart"] = std::move(apart);
  return json;
}

std::string revenue_as_text(const Outcome& outcome) {
  std::string text = fmt::format("{:.2f}", revenue_of(outcome));
  for (const auto& [currency, amount] : outcome.revenue_apart)
    text += fmt::format(" and {:.2f} {}", in_units(amount), currency.name());
  return text;
}

std::vector<std::string> warnings_of(const Earnings& earnings) {
  Outcome all;
  for (const auto& scenario : earnings.scenarios) all += scenario.second.total;
  for (const ExperimentResult& result : earnings.experiments) {
    for (const ArmResult& arm : result.arms) all += arm.total;
  }
  std::vector<std::string> warnings;
  for (const auto& apart : all.revenue_apart) warnings.push_back(missing_rate_warning(apart.first.name()));
  return warnings;
}

boost::json::object experiment_as_json(const ExperimentResult& result, Time start) {
  boost::json::object arms;
  for (const ArmResult& arm : result.arms) {
    boost::json::object json = outcome_as_json(arm.total), per_user;
    for (std::size_t goal = 0; goal < kGoalNames.size(); ++goal)
      per_user[kGoalNames[goal]] = estimate_json(arm.per_user[goal]);
    json["users"] = arm.total.users;
    json["share"] = arm.share;
    json["per_user"] = per_user;
    json["difference"] = estimate_json(arm.difference);
    json["lift"] = estimate_json(arm.lift);
    arms[arm.name] = json;
  }
  boost::json::object json = {{"scenario", result.experiment.scenario},
                              {"goal", kGoalNames[static_cast<std::size_t>(result.experiment.goal)]},
                              {"control", result.arms[0].name},
                              {"status", ExperimentResult::kStatusNames[result.status]},
                              {"winner", nullptr},
                              {"verdict", result.verdict},
                              {"arms", arms}};
  json["counts_after"] = start == kNever ? boost::json::value() : boost::json::value(format_time(start));
  if (!result.winner.empty()) json["winner"] = result.winner;
  return json;
}

std::string signed_with_commas(std::int64_t count) { return (count < 0 ? "-" : "") + with_commas(std::abs(count)); }

std::string percentage_of(double part, double whole) {
  return whole > 0 ? fmt::format("{:.2f}%", 100 * part / whole) : "";
}

std::string click_rate_of(const Outcome& outcome) {
  return percentage_of(static_cast<double>(outcome.clicks), static_cast<double>(outcome.impressions));
}

std::vector<std::string> outcome_header(std::vector<std::string> row) {
  row.insert(row.end(), {"impressions", "clicks", "click rate", "purchases", "revenue"});
  return row;
}

std::vector<std::string> outcome_row(std::vector<std::string> row, const Outcome& outcome) {
  row.insert(row.end(), {signed_with_commas(outcome.impressions), signed_with_commas(outcome.clicks),
                         click_rate_of(outcome), signed_with_commas(outcome.purchases), revenue_as_text(outcome)});
  return row;
}

std::string experiment_as_text(const ExperimentResult& result, Time start) {
  const auto goal = static_cast<std::size_t>(result.experiment.goal);
  TextRows rows = {outcome_header({"arm", "users"})};
  rows[0].insert(rows[0].end(), {fmt::format("{} per user", kGoalNames[goal]), "lift"});
  for (const ArmResult& arm : result.arms) {
    std::vector<std::string>& row =
        rows.emplace_back(outcome_row({arm.name, signed_with_commas(arm.total.users)}, arm.total));
    const auto& [mean, bounds] = arm.per_user[goal];
    row.push_back(bounds ? fmt::format("{:.4f} ({:.4f} to {:.4f})", mean, bounds->low, bounds->high)
                         : fmt::format("{:.4f}", mean));
    row.push_back(arm.lift ? lift_as_text(*arm.lift) : "");
  }
  return fmt::format("\nExperiment {}, on {}{}: all that each arm's users bought\n{}{}\n", result.experiment.name,
                     result.experiment.scenario, start == kNever ? "" : ", since " + format_time(start),
                     format_table(rows), result.verdict);
}

std::string places_as_text(const Earnings& earnings) {
  TextRows rows = {{"scenario", "place", "impressions", "clicks", "click rate"}};
  for (const auto& [name, scenario] : earnings.scenarios) {
    for (const auto& [place, outcome] : scenario.by_place) {
      rows.push_back({name, fmt::format("{}{}", place, place == kLastPlace ? "+" : ""),
                      signed_with_commas(outcome.impressions), signed_with_commas(outcome.clicks),
                      click_rate_of(outcome)});
    }
  }
  return rows.size() > 1 ? "\nBy place in the list\n" + format_table(rows) : "";
}

std::string exploration_as_text(const Earnings& earnings) {
  TextRows rows = {{"scenario", "entries served", "exploring", "entries published", "exploring"}};
  for (const auto& [name, counts] : earnings.exploration) {
    std::vector<std::string>& row = rows.emplace_back(1, name);
    for (const auto [entries, explore] : {counts.served, counts.published})
      row.insert(row.end(),
                 {with_commas(entries), percentage_of(static_cast<double>(explore), static_cast<double>(entries))});
  }
  return rows.size() > 1 ? "\nExploration\n" + format_table(rows) : "";
}

boost::json::object exploration_as_json(const Earnings& earnings) {
  const auto of_count = [](const EntryCounts::Count& count) {
    return boost::json::object{{"entries", count.entries}, {"explore", count.explore}};
  };
  boost::json::object json;
  for (const auto& [name, counts] : earnings.exploration)
    json[name] = boost::json::object{{"served", of_count(counts.served)}, {"published", of_count(counts.published)}};
  return json;
}

}  // namespace

Earnings earnings_of(const Reader& reader, std::size_t days) {
  Outcomes outcomes = reader.outcomes(days > 0);
  Earnings earnings{reader.seq(), std::move(outcomes.scenarios), {}, outcomes.currency, outcomes.experiment_starts};
  earnings.exploration = reader.exploration();
  std::int64_t newest = INT32_MIN;
  for (const auto& [name, scenario] : earnings.scenarios) {
    if (!scenario.by_day.empty()) newest = std::max<std::int64_t>(newest, scenario.by_day.rbegin()->first);
  }
  for (auto& [name, scenario] : earnings.scenarios)
    std::erase_if(scenario.by_day,
                  [&](const auto& day) { return newest - day.first >= static_cast<std::int64_t>(days); });
  earnings.experiments.reserve(outcomes.experiments.size());
  for (const auto& [name, experiment] : reader.scenarios().experiments())
    earnings.experiments.push_back(experiment_result(experiment, outcomes.experiments.at(name)));
  return earnings;
}

std::string earnings_as_json(const Earnings& earnings) {
  boost::json::object scenarios, experiments;
  for (const auto& [name, scenario] : earnings.scenarios) {
    boost::json::object json = outcome_as_json(scenario.total), by_day;
    for (const auto& [day, outcome] : scenario.by_day) by_day[date_of_day(day)] = outcome_as_json(outcome);
    json["by_day"] = std::move(by_day);
    boost::json::array by_place;
    for (const auto& [place, outcome] : scenario.by_place)
      by_place.push_back({{"place", place}, {"impressions", outcome.impressions}, {"clicks", outcome.clicks}});
    if (!by_place.empty()) json["by_place"] = std::move(by_place);
    scenarios[name] = std::move(json);
  }
  for (const ExperimentResult& result : earnings.experiments)
    experiments[result.experiment.name] =
        experiment_as_json(result, earnings.experiment_starts.at(result.experiment.name));
  boost::json::object json = {
      {"seq", earnings.seq}, {"scenarios", std::move(scenarios)}, {"experiments", std::move(experiments)}};
  if (!earnings.exploration.empty()) json["exploration"] = exploration_as_json(earnings);
  if (earnings.currency.is_given()) json["currency"] = earnings.currency.name();
  const std::vector<std::string> warnings = warnings_of(earnings);
  if (!warnings.empty()) json["warnings"] = boost::json::array(warnings.begin(), warnings.end());
  return json_text(json);
}

std::string earnings_as_text(const Earnings& earnings) {
  TextRows totals = {outcome_header({"scenario"})}, days = {outcome_header({"day", "scenario"})};
  bool has_any = false;
  for (const auto& [name, scenario] : earnings.scenarios) {
    has_any |= scenario.total != Outcome();
    totals.push_back(outcome_row({name}, scenario.total));
    for (const auto& [day, outcome] : scenario.by_day) days.push_back(outcome_row({date_of_day(day), name}, outcome));
  }
  std::string text = has_any
                         ? format_table(totals)
                         : "Nothing is counted yet: no impression or click has named a scenario. Send events such as\n"
                           R"({"type":"impression","user":"kim","item":"p7","scenario":"default"})"
                           "\n";
  std::sort(days.begin() + 1, days.end());
  if (days.size() > 1) text += "\nBy day, in UTC\n" + format_table(days);
  text += places_as_text(earnings) + exploration_as_text(earnings);
  for (const ExperimentResult& result : earnings.experiments)
    text += experiment_as_text(result, earnings.experiment_starts.at(result.experiment.name));
  if (earnings.currency.is_given()) text += fmt::format("\nRevenue is in {}.\n", earnings.currency.name());
  for (const std::string& warning : warnings_of(earnings)) text += fmt::format("Warning: {}.\n", warning);
  return text;
}

}  // namespace freshet
