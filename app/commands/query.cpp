#include <fmt/format.h>
#include <unistd.h>

#include "app/open_state.h"
#include "app/table.h"
#include "connectors/formats/list_json.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

std::string title_of(const Reader& reader, std::string_view item) {
  return reader.item(item).value_or(ItemInfo()).title;
}

void print_list_table(const Reader& reader, const List& list) {
  std::vector<std::vector<std::string>> rows = {{"#", "id", "title", "score", "support", "why"}};
  for (const ListEntry& entry : list.entries) {
    std::string why(kReasonNames[static_cast<std::size_t>(entry.reason)]);
    for (std::size_t at = 0; at < entry.because.size() && !entry.because[at].empty(); ++at) {
      why += fmt::format("{} {}", at == 0 ? ":" : ",", entry.because[at]);
    }
    rows.push_back({std::to_string(rows.size()), std::string(entry.id),
                    list.kind == ListKind::kUserNeighbors ? "" : title_of(reader, entry.id),
                    fmt::format("{:.4f}", entry.score), entry.support > 0 ? std::to_string(entry.support) : "", why});
  }
  fmt::print("{}", format_table(rows));
}

void answer_with_list(const Reader& reader, ListKey key, const ListFilter& filter, bool as_json) {
  const bool of_item = key.kind == ListKind::kItemNeighbors;
  if (of_item ? !reader.item(key.id) : reader.history(key.id, 1).empty()) {
    if (key.kind != ListKind::kRecommendations)
      throw FatalError(fmt::format("the state has no {} '{}'", of_item ? "item" : "user", key.id));
    log_info(fmt::format("The state has no user '{}'; a newcomer is shown what is trending.", key.id));
    key = {ListKind::kTrending, std::string(kTrendingId)};
  }
  const List list = reader.list(key, filter);
  if (as_json) {
    std::string json;
    encode_list(list, json);
    fmt::print("{}\n", json);
  } else if (!list.entries.empty()) {
    print_list_table(reader, list);
  } else if (key.kind == ListKind::kItemNeighbors || key.kind == ListKind::kUserNeighbors) {
    log_info(fmt::format(
        "The list is empty: nothing has {} in common with '{}' (neighbors.min_support) and a score above 0.",
        counted(reader.settings().neighbors.min_support, "cell"), key.id));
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
  std::vector<std::vector<std::string>> rows = {{"neighbour", "title", "similarity", "support", "rating"}};
  for (const Vote& vote : prediction.votes) {
    rows.push_back({vote.id, by_item ? title_of(reader, vote.id) : "", fmt::format("{:.4f}", vote.similarity),
                    std::to_string(vote.support), fmt::format("{}", vote.rating)});
  }
  fmt::print("\n{}", format_table(rows));
}

ExitStatus query(const Arguments& arguments) {
  const std::map<std::string, ListKind> lists = {{"similar", ListKind::kItemNeighbors},
                                                 {"peers", ListKind::kUserNeighbors},
                                                 {"recommend", ListKind::kRecommendations}};
  const std::string question = arguments.text("QUESTION");
  const std::vector<std::string> ids = arguments.all("ID");
  if (question == "predict" ? ids.size() != 2 : !lists.contains(question) || ids.size() != 1) {
    throw UsageError("ask one of: similar ITEM, peers USER, recommend USER, predict USER ITEM");
  }
  const ListFilter filter{.k = arguments.count("--k", 0, 1, 1000), .tag = arguments.text("--tag")};
  const bool as_json = arguments.has("--json") || isatty(STDOUT_FILENO) == 0;
  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  if (question == "predict") {
    answer_with_prediction(state.engine->reader(), {ids[0], ids[1]}, as_json);
  } else {
    answer_with_list(state.engine->reader(), {lists.at(question), ids[0]}, filter, as_json);
  }
  return kDone;
}

const CommandRegistration kQuery({
    "query",
    "Ask a state: similar ITEM, peers USER, recommend USER, or predict USER ITEM",
    "freshet query recommend ann --state state",
    {{"QUESTION", "", "similar, peers, recommend or predict", Parameter::kRequired},
     {"ID", "", "The item or the user; for predict, the user and then the item", Parameter::kAnyNumber},
     state_parameter(),
     {"--k", "N", "The length of the list"},
     {"--tag", "TAG", "Only items with this tag"},
     {"--json", "", "JSON, even on a terminal", Parameter::kSwitch}},
    query,
});

}  // namespace
}  // namespace freshet
