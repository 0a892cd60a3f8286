#include <fmt/format.h>
#include <unistd.h>

#include "app/cli/open_state.h"
#include "app/export/user_export.h"
#include "app/messages/table.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kLongestQueriedList = 1000;

std::string title_of(const Reader& reader, std::string_view item) {
  return reader.item(item).value_or(ItemInfo()).title;
}

void print_list_table(const Reader& reader, const List& list) {
  const bool lists_users = list.kind == ListKind::kUserNeighbors ||
                           reader.scenarios().named(list.made_by).model == RecommendModel::kAudience;
  TextRows rows = {{"#", "id", "title", "score", "support", "why", "fields"}};
  for (const ListEntry& entry : list.entries) {
    std::string why(kReasonNames[static_cast<std::size_t>(entry.reason)]);
    for (std::size_t at = 0; at < entry.because.size() && !entry.because[at].empty(); ++at) {
      why += fmt::format("{} {}", at == 0 ? ":" : ",", entry.because[at]);
    }
    rows.push_back({std::to_string(rows.size()), std::string(entry.id), lists_users ? "" : title_of(reader, entry.id),
                    fmt::format("{:.4f}", entry.score), entry.support > 0 ? std::to_string(entry.support) : "", why,
                    list.fields.empty() ? "" : encode_attributes(list.fields[rows.size() - 1])});
  }
  fmt::print("{}", format_table(rows));
}

List neighbors_asked_for(const Reader& reader, const ListKey& key, const ListFilter& filter) {
  const bool of_item = key.kind == ListKind::kItemNeighbors;
  if (of_item ? !reader.item(key.id) : reader.history(key.id, 1).empty())
    throw FatalError(fmt::format("the state has no {} '{}'", of_item ? "item" : "user", key.id));
  return reader.list(key, filter);
}

// `ids` holds one user or some items, depending on the scenario.
List recommendations_asked_for(const Reader& reader, Request request, const std::vector<std::string>& ids) {
  const Scenario& scenario = reader.scenarios().named(request.scenario);
  const bool for_items = scenario.is_for() == Scenario::For::kItem;
  if (for_items ? ids.empty() : ids.size() > 1 || (ids.empty() && scenario.is_for() == Scenario::For::kUser))
    throw UsageError(
        fmt::format("the scenario {} takes {}", scenario.name, for_items ? "an item or more" : "one user"));
  if (for_items) {
    append_checked_ids("the basket", ids, kLargestBasket, request.items);
  } else if (!ids.empty()) {
    request.user = ids[0];
  }
  Answer answer = reader.recommend(request);
  if (!answer.fallback.empty()) {
    log_info(fmt::format("The state has no {} '{}'{}.", for_items ? "item" : "user", ids.back(),
                         answer.list.kind == ListKind::kTrending ? "; a newcomer is shown what is trending" : ""));
  }
  // Match the output topic, where the default recommendations name their scenario only during an experiment.
  if (request.scenario.empty() && reader.scenarios().experiment_on(scenario) == nullptr) answer.list.made_by.clear();
  return std::move(answer.list);
}

void answer_with_list(const Reader& reader, const List& list, bool as_json) {
  if (as_json) {
    std::string json;
    encode_list(list, json);
    fmt::print("{}\n", json);
  } else if (!list.entries.empty()) {
    print_list_table(reader, list);
  } else if (list.kind == ListKind::kItemNeighbors || list.kind == ListKind::kUserNeighbors) {
    log_info(fmt::format(
        "The list is empty: nothing has {} in common with '{}' (neighbors.min_support) and a score above 0.",
        counted(reader.settings().neighbors.min_support, "cell"), list.id));
  } else {
    log_info("The list is empty: no item is left to recommend.");
  }
}

void answer_with_prediction(const Reader& reader, const UserItem& pair, bool as_json) {
  const Prediction prediction = reader.predict({&pair, 1}, true).front();
  if (as_json) return fmt::print("{}\n", encode_prediction(pair, prediction, true));
  const auto number = [](auto value) { return value ? fmt::format("{:.3f}", *value) : "nothing to go on"; };
  fmt::print("Rating:     {}\nNCF score:  {}\n", number(prediction.rating), number(prediction.score));
  if (prediction.votes.empty()) return;
  const bool by_item = reader.settings().predict.by == Axis::kItem;
  TextRows rows = {{"neighbour", "title", "similarity", "support", "rating"}};
  for (const Vote& vote : prediction.votes) {
    rows.push_back({vote.id, by_item ? title_of(reader, vote.id) : "", fmt::format("{:.4f}", vote.similarity),
                    std::to_string(vote.support), fmt::format("{}", vote.rating)});
  }
  fmt::print("\n{}", format_table(rows));
}

void answer_with_events(const Reader& reader, const std::string& user) {
  const std::string events = export_user(reader, user);
  fmt::print("{}", events);
  if (events.empty()) log_info(fmt::format("The state holds nothing about '{}'.", user));
}

Request request_from_flags(const Arguments& arguments) {
  Request request{.scenario = arguments.text("--scenario"),
                  .filter = {.k = arguments.count("--k", 0, 1,
                                                  arguments.has("--scenario") ? kLargestAudience : kLongestQueriedList),
                             .tag = arguments.text("--tag"),
                             .condition = arguments.text("--filter")},
                  .longest_list = kLongestQueriedList};
  for (const std::string& flag : arguments.all("--context")) {
    const std::size_t equals = flag.find('=');
    if (equals == std::string::npos) throw UsageError(fmt::format("--context takes NAME=VALUE, not '{}'", flag));
    add_spelled_context(flag.substr(0, equals), flag.substr(equals + 1), request.context);
  }
  request.filter.params = params_from_flags(arguments.all("--param"));
  return request;
}

ExitStatus query(const Arguments& arguments) {
  const std::map<std::string, std::size_t> id_counts = {
      {"similar", 1}, {"peers", 1}, {"recommend", 1}, {"predict", 2}, {"user", 1}};
  const std::string question = arguments.text("QUESTION");
  const std::vector<std::string> ids = arguments.all("ID");
  for (const char* flag : {"--scenario", "--context"}) {
    if (arguments.has(flag) && question != "recommend") throw UsageError(fmt::format("{} goes with recommend", flag));
  }
  if (arguments.has("--filter") && question != "recommend" && question != "similar")
    throw UsageError("--filter goes with recommend and similar");
  if (!id_counts.contains(question) || (ids.size() != id_counts.at(question) && !arguments.has("--scenario")))
    throw UsageError("ask one of: similar ITEM, peers USER, recommend USER, predict USER ITEM, user USER");
  const Request request = request_from_flags(arguments);
  const bool as_json = arguments.has("--json") || isatty(STDOUT_FILENO) == 0;
  const OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  const Reader reader = state.engine->reader();
  if (question == "predict") {
    answer_with_prediction(reader, {ids[0], ids[1]}, as_json);
  } else if (question == "user") {
    answer_with_events(reader, ids[0]);
  } else if (question == "recommend") {
    answer_with_list(reader, recommendations_asked_for(reader, request, ids), as_json);
  } else {
    const ListKind kind = question == "similar" ? ListKind::kItemNeighbors : ListKind::kUserNeighbors;
    answer_with_list(reader, neighbors_asked_for(reader, {kind, ids[0]}, request.filter), as_json);
  }
  return kDone;
}

const CommandRegistration kQuery({
    "query",
    "Ask a state: similar ITEM, peers USER, recommend USER, predict USER ITEM, or user USER for their events",
    "freshet query recommend ann --state state",
    {{"QUESTION", "", "similar, peers, recommend, predict or user", Parameter::kRequired},
     {"ID", "", "The item or the user; for predict, the user and then the item", Parameter::kAnyNumber},
     state_parameter(),
     {"--k", "N", "The length of the list"},
     {"--tag", "TAG", "Only items with this tag"},
     {"--scenario", "NAME", "For recommend; the ids are then what it is for: a user, items, or none"},
     {"--filter", "CONDITION", "Only items that meet it, such as 'price < 10'"},
     {"--param", "NAME=VALUE", "The value of $NAME in a filter; repeat it for more", Parameter::kAnyNumber},
     {"--context", "NAME=VALUE", "For recommend: such as country=DE; repeat it for more", Parameter::kAnyNumber},
     {"--json", "", "JSON, even on a terminal", Parameter::kSwitch}},
    query,
});

}  // namespace
}  // namespace freshet
