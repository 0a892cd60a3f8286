#include <fmt/format.h>

#include "app/open_state.h"
#include "connectors/formats/list_json.h"

namespace freshet {
namespace {

ExitStatus dump(const Arguments& arguments) {
  ListKind kind{};
  std::vector<std::string> kinds(kListKindNames.begin(), kListKindNames.end());
  SettingTable table;
  table.add_custom(
      "--kind", [&](const std::string& text) { kind = static_cast<ListKind>(SettingTable::parse_choice(text, kinds)); },
      {});
  table.set("--kind", arguments.text("--kind"));

  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  std::string json;
  std::uint64_t count = 0;
  state.engine->for_each_list(kind, [&](const List& list) {
    encode_list(list, json);
    fmt::print("{}\n", json);
    state.progress.show("lists", ++count, 0);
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
