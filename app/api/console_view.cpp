#include "app/api/console_view.h"

#include <boost/json/parse.hpp>
#include <set>

#include "app/api/answers.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/list_json.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kViewLength = 10;

boost::json::value list_in_view(const Answer& answer, std::set<std::string>& items) {
  for (const ListEntry& entry : answer.list.entries) {
    items.emplace(entry.id);
    items.insert(entry.because.begin(), entry.because.end());
  }
  return boost::json::parse(encode_answer(answer.list, answer.fallback));
}

Answer answer_in_view(const Reader& reader, Request request) {
  if (!request.scenario.empty()) return reader.recommend(request);
  request.filter.k = kViewLength;
  if (request.items.empty()) return reader.recommend(request);
  return {reader.list({ListKind::kItemNeighbors, request.items[0]}, request.filter)};
}

// Includes the parameters that the scenario needs, and those that any arm of its experiment needs.
boost::json::object scenario_in_view(const Scenarios& scenarios, const Scenario& scenario) {
  constexpr std::array<std::string_view, 3> kSubjects = {"user", "item", "all"};
  std::set<std::string> params;
  const auto note_params = [&params](const Scenario& each) {
    for (const Operand& operand : each.operands(Operand::Kind::kParameter)) params.insert(operand.name);
  };
  note_params(scenario);
  if (const Experiment* experiment = scenarios.experiment_on(scenario)) {
    for (const auto& arm : experiment->arms) note_params(scenarios.named(arm.first));
  }
  return {{"name", scenario.name},
          {"for", kSubjects[static_cast<std::size_t>(scenario.is_for())]},
          {"params", boost::json::array(params.begin(), params.end())}};
}

// Attributes are sent as text, so that the page shows numbers as they were written.
boost::json::object item_in_view(const std::string& id, const ItemInfo& item) {
  boost::json::object attributes;
  for (const auto& [name, value] : item.attributes)
    attributes[name] = boost::json::array(value.texts.begin(), value.texts.end());
  return {{"id", id},
          {"title", item.title},
          {"tags", boost::json::array(item.tags.begin(), item.tags.end())},
          {"available", item.available},
          {"users", item.users},
          {"attributes", std::move(attributes)}};
}

}  // namespace

std::string console_view(const Reader& reader, const ListQuestion& question) {
  const Request request = request_about_items(reader, question);
  std::set<std::string> items;
  boost::json::array history, matches, scenarios, descriptions;
  for (const HistoryEntry& entry : reader.history(request.user, kViewLength)) {
    items.insert(entry.item);
    history.push_back(
        {{"id", entry.item}, {"type", entry.type}, {"value", entry.value}, {"time", entry.time / kMillisecond}});
  }
  FoundItems found{request.items};
  // The console asks again every second, so the view of a known item must not cost a search.
  if (!found.ids.empty() && !reader.item(found.ids[0])) found = items_named(reader, request.items[0], kViewLength);
  for (const std::string& id : found.ids) matches.emplace_back(*items.insert(id).first);
  for (const auto& entry : reader.scenarios().all())
    scenarios.push_back(scenario_in_view(reader.scenarios(), entry.second));

  boost::json::object view = {
      {"history", history}, {"matches", matches}, {"more_matches", found.has_more}, {"scenarios", scenarios}};
  view["trending"] =
      list_in_view({reader.list({ListKind::kTrending, std::string(kTrendingId)}, {.k = kViewLength})}, items);
  try {
    boost::json::value answer = list_in_view(answer_in_view(reader, request), items);
    view["answer"] = std::move(answer);
  } catch (const RequestError& error) {
    view["problem"] = error.what();
  }
  for (const std::string& id : items) {
    if (const std::optional<ItemInfo> item = reader.item(id)) descriptions.push_back(item_in_view(id, *item));
  }
  view["items"] = std::move(descriptions);
  return json_text(view);
}

}  // namespace freshet
