#include "app/evaluation/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/request_json.h"

namespace freshet::evaluation {
namespace {

constexpr const char* kForEver = "36500d";

bool goes_by_own_items(const Protocol& protocol) {
  return protocol.target == Target::kRepurchase || protocol.target == Target::kRevisit ||
         (protocol.target == Target::kNextChoice && protocol.repeats);
}

bool goes_by_sales(const Protocol& protocol) {
  return protocol.target == Target::kRestOfOrder || protocol.types == std::vector<std::string>{"purchase"};
}

std::string rule_label(const Protocol& protocol) {
  if (goes_by_own_items(protocol))
    return protocol.target == Target::kRepurchase ? "own most bought" : "own most chosen";
  return goes_by_sales(protocol) ? "best sellers ever" : "popularity";
}

// Builds a run that ranks by counts that never decay. Of the user's settings it keeps only the filter and the weights,
// which define what an interaction is.
Run rule_run(const SettingValues& in_force, Protocol protocol) {
  SettingValues values = in_force;
  std::erase_if(values, [](const auto& setting) { return !setting.first.starts_with("weights."); });
  values["recommend.model"] = "trending";
  values["recommend.k"] = std::to_string(protocol.k);
  values["trending.half_life"] = kForEver;
  const auto filter = in_force.find("scenarios." + protocol.judged() + ".filter");
  if (!protocol.scenario.empty() || protocol.repeats) protocol.scenario = "rule";
  const std::string prefix = "scenarios." + protocol.judged() + ".";
  if (filter != in_force.end()) values[prefix + "filter"] = filter->second;
  values[prefix + "model"] = "trending";
  values[prefix + "variants"] = protocol.joins_variants ? "one" : "all";
  values[prefix + "seen"] = protocol.repeats ? "allow" : "hide";
  if (protocol.target == Target::kRestOfOrder || protocol.target == Target::kNextEvent) {
    values[prefix + "model"] = "popular";
    values[prefix + "period"] = kForEver;
    if (goes_by_sales(protocol)) protocol.types = {"purchase"};
    if (!protocol.types.empty()) values[prefix + "types"] = fmt::format("{}", fmt::join(protocol.types, ","));
  }
  Run run(Task::kChoices, values, protocol);
  run.own_items_first = goes_by_own_items(protocol);
  return run;
}

}  // namespace

Baseline::Baseline(const SettingValues& in_force, const Protocol& protocol)
    : label(rule_label(protocol)), run(rule_run(in_force, protocol)) {}

List own_favourites(const Evaluation& evaluation, const Histories& histories, Id user, const Reader& reader,
                    const Request& request) {
  const Protocol& protocol = evaluation.protocol;
  const bool is_filtered = !reader.scenarios().named(request.scenario).filter.is_empty();
  const std::vector<Id> own = histories.favourites(user, protocol.target == Target::kRepurchase,
                                                   is_filtered ? kMostCandidates : 4 * protocol.k);
  Request among_own = request;
  std::vector<std::string>& names = among_own.candidates.emplace(own.size());
  std::ranges::transform(own, names.begin(), [&evaluation](Id item) { return evaluation.items[item]; });
  among_own.filter.k = own.size();
  const List allowed = own.empty() ? List() : reader.recommend(among_own).list;
  const List filler = protocol.target == Target::kNextChoice ? reader.recommend(request).list : List();

  List list;
  const auto holds = [](const List& some, std::string_view id) {
    return std::ranges::find(some.entries, id, &ListEntry::id) != some.entries.end();
  };
  const auto add = [&](std::string_view id) {
    if (!holds(list, id)) list.entries.push_back({id, 1 / static_cast<float>(list.entries.size() + 1)});
  };
  for (const std::string& name : names) {
    if (list.entries.size() < protocol.k && holds(allowed, name)) add(name);
  }
  for (const ListEntry& entry : filler.entries) add(entry.id);
  list.own_text();
  return list;
}

}  // namespace freshet::evaluation
