#include <fmt/format.h>

#include <filesystem>

#include "app/cli/kind_flag.h"
#include "app/cli/open_state.h"
#include "app/evaluation/list_diff.h"
#include "engine/base/errors.h"

namespace freshet::evaluation {
namespace {

std::set<ListKey> kinds_asked_for(const Arguments& arguments) {
  std::set<ListKey> kinds;
  for (const std::string& flag : arguments.all("--kind")) {
    for (const std::string& word : SettingTable::split_list(flag)) kinds.insert(*kind_flag(word));
  }
  return kinds;
}

void add_published_kinds(const EngineSettings& stored, std::set<ListKey>& kinds) {
  for (const ListKind kind : (stored.published_kinds.empty() ? EngineSettings() : stored).published_kinds)
    kinds.insert({kind});
  for (const Scenarios scenarios(stored); const auto& [name, scenario] : scenarios.all()) {
    if (scenario.publish) kinds.insert({ListKind::kScenario, "", name});
  }
}

// A scenario that only the other side has counts as a difference. One that neither side has is a mistake, and throws.
void read_state_side(const Reader& reader, const std::set<ListKey>& kinds, const std::set<ListKey>& known,
                     ListSet& lists) {
  for (const ListKey& kind : kinds) {
    if (!kind.scenario.empty() && known.contains(kind) && !reader.scenarios().all().contains(kind.scenario)) continue;
    reader.for_each_list(
        kind.kind, [&lists](const List& list) { keep_list(list, lists); }, kind.scenario);
  }
}

// A state can make lists of any kind. Unless --kind says otherwise, it is asked for the kinds in the other side's file,
// or else for the kinds that it publishes.
std::array<ListSet, 2> read_both_sides(const Arguments& arguments) {
  const std::array paths = {arguments.text("A"), arguments.text("B")};
  if (paths[0] == "-" && paths[1] == "-") throw UsageError("stdin can be read only once; give - once");
  const std::set<ListKey> asked = kinds_asked_for(arguments);
  std::set<ListKey> kinds = asked, published = {{ListKind::kUnavailable}}, known;
  std::array<ListSet, 2> sides;
  std::vector<std::size_t> states;
  for (const std::size_t side : {0, 1}) {
    if (std::filesystem::is_directory(paths[side])) {
      const auto store =
          open_rocks_store(paths[side], StateAccess::kRead, arguments.settings.memory_shares().store_bytes);
      const EngineSettings stored = EngineSettings::from(Engine::stored_settings(*store).value_or(SettingValues()));
      add_published_kinds(stored, published);
      for (const Scenarios scenarios(stored); const auto& scenario : scenarios.all())
        known.insert({ListKind::kScenario, "", scenario.first});
      states.push_back(side);
      continue;
    }
    sides[side] = read_output_file(paths[side], asked);
    for (const auto& list : sides[side]) kinds.insert(*known.insert(kind_of(list.first)).first);
  }
  for (const std::size_t side : states) {
    Arguments on_state = arguments;
    on_state.given["--state"] = {paths[side]};
    const OpenState state(on_state, StateAccess::kRead, OpenState::kState);
    read_state_side(state.engine->reader(), kinds.empty() ? published : kinds, known, sides[side]);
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
    log_error(fmt::format("the overlap of {} is {:.6f}, under the {} of --fail-under", kind.kind_name(),
                          summary.overlap, least_overlap));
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
     {"--kind", "KIND", "Only lists of this kind, or of scenario.NAME; repeat it for more", Parameter::kAnyNumber},
     {"--top", "N", "How many of the largest changes to show (default: 10)"},
     {"--exit-code", "", "Exit with 1 if any list differs", Parameter::kSwitch},
     {"--fail-under", "X", "Exit with 1 if the mean overlap of any kind is under X, from 0 to 1"},
     {"--json", "", "Print JSON instead of tables", Parameter::kSwitch}},
    diff_sides,
});

}  // namespace
}  // namespace freshet::evaluation
