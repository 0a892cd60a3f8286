#include <fmt/format.h>

#include "app/open_state.h"
#include "app/vector_export.h"
#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

ExitStatus dump(const Arguments& arguments) {
  std::vector<std::string> kinds(kListKindNames.begin(), kListKindNames.end());
  kinds.insert(kinds.end(), {"item_embeddings", "user_embeddings"});
  std::size_t kind = 0;
  SettingTable table;
  table.add_custom("--kind", [&](const std::string& text) { kind = SettingTable::parse_choice(text, kinds); }, {});
  table.set("--kind", arguments.text("--kind"));

  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  std::uint64_t count = 0;
  const auto print = [&](std::string_view line) {
    fmt::print("{}\n", line);
    state.progress.show("records", ++count, 0);
  };
  if (kind >= kListKindNames.size()) {
    export_vectors(state.engine->reader(), kinds[kind] == "item_embeddings" ? Axis::kItem : Axis::kUser, print);
    return kDone;
  }
  if (static_cast<ListKind>(kind) == ListKind::kItemNeighbors) state.engine->refresh_neighbors();
  std::string json;
  state.engine->reader().for_each_list(static_cast<ListKind>(kind), [&](const List& list) {
    encode_list(list, json);
    print(json);
  });
  return kDone;
}

const CommandRegistration kDump({
    "dump",
    "Print every list of one kind as of now, sorted by id",
    "freshet dump --state state --kind item_neighbors",
    {state_parameter(),
     {"--kind", "KIND",
      "item_neighbors, user_neighbors, embedding_neighbors, recommendations, trending, unavailable, "
      "item_embeddings or user_embeddings",
      Parameter::kRequired}},
    dump,
});

}  // namespace
}  // namespace freshet
