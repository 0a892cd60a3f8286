#include <fmt/format.h>

#include <filesystem>

#include "app/evaluation/list_diff.h"
#include "app/open_state.h"
#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

std::set<ListKind> kinds_asked_for(const Arguments& arguments) {
  std::set<ListKind> kinds;
  const auto parse = [&](const std::string& text) {
    for (const std::string& word : SettingTable::split_list(text))
      kinds.insert(
          static_cast<ListKind>(SettingTable::parse_choice(word, {kListKindNames.begin(), kListKindNames.end()})));
  };
  SettingTable table;
  table.add_custom("--kind", parse, {});
  for (const std::string& flag : arguments.all("--kind")) table.set("--kind", flag);
  return kinds;
}

// A state can make lists of any kind. It is asked for those that the other side has, or else for those it publishes.
std::array<ListSet, 2> read_both_sides(const Arguments& arguments) {
  const std::array paths = {arguments.text("A"), arguments.text("B")};
  if (paths[0] == "-" && paths[1] == "-") throw UsageError("stdin can be read only once; give - once");
  const std::set<ListKind> asked = kinds_asked_for(arguments);
  std::set<ListKind> kinds = asked, published = {ListKind::kUnavailable};
  std::array<ListSet, 2> sides;
  std::vector<std::size_t> states;
  for (const std::size_t side : {0, 1}) {
    if (std::filesystem::is_directory(paths[side])) {
      const auto store =
          open_rocks_store(paths[side], StateAccess::kRead, arguments.settings.memory_shares().store_bytes);
      const EngineSettings stored = EngineSettings::from(Engine::stored_settings(*store).value_or(SettingValues()));
      published.merge(std::set((stored.published_kinds.empty() ? EngineSettings() : stored).published_kinds));
      states.push_back(side);
      continue;
    }
    sides[side] = read_output_file(paths[side], asked);
    for (const auto& list : sides[side]) kinds.insert(list.first.kind);
  }
  for (const std::size_t side : states) {
    Arguments on_state = arguments;
    on_state.given["--state"] = {paths[side]};
    const OpenState state(on_state, StateAccess::kRead, OpenState::kState);
    for (const ListKind kind : kinds.empty() ? published : kinds)
      state.engine->reader().for_each_list(kind, [&](const List& list) { keep_list(list, sides[side]); });
  }
  return sides;
}

ExitStatus diff_sides(const Arguments& arguments) {
  const std::size_t top = arguments.count("--top", 10, 0, 10'000);
  const double least_overlap = arguments.number("--fail-under", 0, 0, 1);
  const std::array<ListSet, 2> sides = read_both_sides(arguments);
  const ListDiff diff = diff_lists(sides[0], sides[1], top);
  fmt::print("{}", arguments.has("--json") ? diff_as_json(diff) + "\n" : diff_as_text(diff));
  std::fflush(stdout);
  if (diff.lists == 0 && arguments.has("--fail-under")) throw FatalError("--fail-under has no list to compare");
  ExitStatus status = arguments.has("--exit-code") && diff.differing > 0 ? kFailed : kDone;
  for (const auto& [kind, summary] : diff.kinds) {
    if (summary.overlap >= least_overlap) continue;
    log_error(fmt::format("the overlap of {} is {:.6f}, under the {} of --fail-under", name_of(kind), summary.overlap,
                          least_overlap));
    status = kFailed;
  }
  return status;
}

const CommandRegistration kDiffCommand({
    "diff",
    "Compare the lists of two outputs or states",
    "freshet diff before.jsonl after.jsonl",
    {{"A", "", "A state folder, or a file from `replay --out` or `dump`; - for stdin", Parameter::kRequired},
     {"B", "", "Likewise", Parameter::kRequired},
     {"--kind", "KIND", "Only lists of this kind; repeat it for more", Parameter::kAnyNumber},
     {"--top", "N", "How many of the largest changes to show (default: 10)"},
     {"--exit-code", "", "Exit with 1 if any list differs", Parameter::kSwitch},
     {"--fail-under", "X", "Exit with 1 if the mean overlap of any kind is under X, from 0 to 1"},
     {"--json", "", "Print JSON instead of tables", Parameter::kSwitch}},
    diff_sides,
});

}  // namespace
}  // namespace freshet::evaluation
