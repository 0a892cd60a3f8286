#include "app/cluster/charter.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <sstream>

#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr const char *kHistoryBookmark = "cluster.history", *kHistorySeqBookmark = "cluster.seq";

std::string bookmark_or_nothing(const Bookmarks& bookmarks, const std::string& name) {
  return bookmarks.contains(name) ? bookmarks.at(name) : "";
}

std::string history_of(Engine& engine, const InputBookmark& start) {
  const EngineStats stats = engine.stats();
  const Offsets next = next_offsets(start);
  const Offsets saved = next_offsets(InputBookmark::load(engine.bookmarks()).value_or(InputBookmark()));
  const bool carries_on = reaches(saved, next) && reaches(next, saved);
  if (carries_on && bookmark_or_nothing(engine.bookmarks(), kHistorySeqBookmark) == std::to_string(stats.seq))
    return engine.bookmarks().at(kHistoryBookmark);

  std::uint64_t offsets = 0;
  std::vector<std::string> places;
  for (const auto& [partition, offset] : next) {
    offsets += offset;
    if (offset > 0) places.push_back(fmt::format("{}[{}]@{}", partition.topic, partition.number, offset));
  }
  if (carries_on && stats.seq == offsets) return "the input from its first record";
  return fmt::format("{} earlier records ({} cells), and the input from {}", stats.seq, stats.cells,
                     places.empty() ? "its first record" : fmt::format("{}", fmt::join(places, ", ")));
}

// How the schema registry is reached may differ, and may be secret.
SettingValues shaping_settings(Settings settings) {
  SettingTable table;
  settings.bind(table);
  SettingValues shaping = settings.engine.values();
  for (const auto& [name, text] : table.values()) {
    if ((name.starts_with("input.") && name.find("registry") == std::string::npos) || name == "kafka.input")
      shaping[name] = text;
  }
  for (auto& [name, text] : shaping) std::ranges::replace(text, '\n', ' ');
  return shaping;
}

}  // namespace

Charter Charter::of(const Settings& all_settings, Engine& engine, const InputBookmark& start) {
  std::random_device random;
  Charter charter{fmt::format("{:08x}{:08x}", random(), random()), history_of(engine, start),
                  shaping_settings(all_settings)};
  const std::string catalogue = bookmark_or_nothing(engine.bookmarks(), "catalogue");
  charter.settings["the checksum of --items"] = catalogue.empty() ? "none" : catalogue;
  return charter;
}

// The id, the history, and then NAME=VALUE for each setting, a line each.
std::string Charter::text() const {
  std::string lines = id + "\n" + history;
  for (const auto& [name, value] : settings) lines += fmt::format("\n{}={}", name, value);
  return lines;
}

Charter Charter::from(std::string_view record) {
  std::istringstream lines{std::string(record)};
  Charter charter;
  std::getline(std::getline(lines, charter.id), charter.history);
  for (std::string line; std::getline(lines, line);)
    charter.settings[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  return charter;
}

void Charter::admit(const Charter& own) const {
  SettingValues names = settings;
  names.insert(own.settings.begin(), own.settings.end());
  std::vector<std::string> differences;
  for (const auto& [name, unused] : names) {
    const std::string here = bookmark_or_nothing(own.settings, name), there = bookmark_or_nothing(settings, name);
    if (here != there) differences.push_back(fmt::format("{} is '{}' here and '{}' there", name, here, there));
  }
  if (!differences.empty()) {
    throw FatalError(
        fmt::format("this instance's settings differ from its cluster's: {}. Use the cluster's; or, to change them, "
                    "stop every instance and start them with a new cluster.name",
                    fmt::join(differences, "; ")));
  }
  if (own.history != history) {
    throw FatalError(
        fmt::format("this state's history differs from its cluster's: it would hold {}, and the others hold {}. Start "
                    "it from a backup of one of them",
                    own.history, history));
  }
}

void Charter::save(Bookmarks& bookmarks, std::uint64_t seq) const {
  bookmarks[kHistoryBookmark] = history;
  bookmarks[kHistorySeqBookmark] = std::to_string(seq);
}

}  // namespace freshet
