#include <fmt/format.h>

#include "app/cli/kind_flag.h"
#include "app/commands/jobs.h"
#include "app/export/vector_export.h"
#include "connectors/formats/list_json.h"
#include "engine/base/text.h"

namespace freshet {

void dump_lists(OpenState& state, const ListKey& kind, const std::function<void(const List&)>& visit) {
  if (kind.kind == ListKind::kItemNeighbors) state.engine->refresh_neighbors();
  state.engine->reader().for_each_list(kind.kind, visit, kind.scenario);
}

namespace {

ExitStatus dump(const Arguments& arguments) {
  const std::optional<ListKey> key = kind_flag(arguments.text("--kind"), {"item_embeddings", "user_embeddings"});
  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  std::uint64_t count = 0;
  const auto print = [&](std::string_view line) {
    fmt::print("{}\n", line);
    state.progress.show("records", ++count, 0);
  };
  if (!key) {
    export_vectors(state.engine->reader(),
                   lowercase(trimmed(arguments.text("--kind"))) == "item_embeddings" ? Axis::kItem : Axis::kUser,
                   print);
    return kDone;
  }
  std::string json;
  dump_lists(state, *key, [&](const List& list) {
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
      "scenario.NAME, item_embeddings or user_embeddings",
      Parameter::kRequired}},
    dump,
});

}  // namespace
}  // namespace freshet
