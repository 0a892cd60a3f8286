#include "app/cluster/cluster_manifest.h"

#include <fmt/format.h>

#include <random>

#include "app/cluster/offsets.h"
#include "app/service/catalogue.h"
#include "app/service/reading_rules.h"
#include "app/service/user_attributes.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr const char *kHistoryKey = "cluster.history", *kHistorySealKey = "cluster.seal";

// A saved history stays valid for as long as this value is unchanged.
std::string history_seal(const CheckpointMetadata& metadata, std::uint64_t seq) {
  return fmt::format("{} {}", seq, last_divergence(metadata));
}

std::string history_of(Engine& engine, const InputProgress& start) {
  const EngineStats stats = engine.stats();
  const Offsets next = start.next_offsets();
  const Offsets saved = InputProgress::load(engine.metadata()).value_or(InputProgress()).next_offsets();
  const bool carries_on = reaches(saved, next) && reaches(next, saved);
  const CheckpointMetadata& metadata = engine.metadata();
  if (carries_on && text_or_nothing(metadata, kHistorySealKey) == history_seal(metadata, stats.seq))
    return metadata.at(kHistoryKey);

  std::uint64_t offsets = 0;
  std::vector<std::string> places;
  for (const auto& [partition, offset] : next) {
    offsets += offset;
    if (offset > 0) places.push_back(fmt::format("{}[{}]@{}", partition.topic, partition.number, offset));
  }
  const bool kept_to_rules = last_divergence(metadata).empty();
  if (carries_on && kept_to_rules && stats.seq == offsets) return "the input from its first record";
  return fmt::format("{} earlier records ({} cells{}), and the input from {}", stats.seq, stats.cells,
                     kept_to_rules ? "" : ", some read under other rules",
                     places.empty() ? "its first record" : fmt::format("{}", fmt::join(places, ", ")));
}

SettingValues shaping_settings(const Settings& settings) {
  SettingValues shaping = settings.engine.values();
  std::erase_if(shaping, [](const auto& setting) { return is_scenario_setting(setting.first); });
  shaping.merge(input_rules(settings.input));
  shaping["kafka.input"] = fmt::format("{}", fmt::join(settings.kafka.inputs, ","));
  shaping["kafka.items"] = settings.kafka.items;
  shaping.merge(catalogue_rules(settings));
  return shaping;
}

}  // namespace

ClusterManifest ClusterManifest::of(const Settings& all_settings, Engine& engine, const InputProgress& start,
                                    std::size_t partitions_of_output) {
  std::random_device random;
  ClusterManifest manifest{.id = fmt::format("{:08x}{:08x}", random(), random()),
                           .history = history_of(engine, start),
                           .input_start = start.next_offsets(),
                           .output_partitions = partitions_of_output,
                           .settings = shaping_settings(all_settings)};
  const std::string catalogue = text_or_nothing(engine.metadata(), kCatalogueKey);
  manifest.settings["the checksum of --items"] = catalogue.empty() ? "none" : catalogue;
  if (engine.metadata().contains(kUsersKey))
    manifest.settings["the checksum of --users"] = engine.metadata()[kUsersKey];
  return manifest;
}

void ClusterManifest::admit(const ClusterManifest& own) const {
  if (own.output_partitions != output_partitions) {
    throw FatalError(
        fmt::format("the output topic had {} partitions when the cluster was founded and has {} now, which moves its "
                    "keys and leaves old lists behind. Stop every instance and start them with a new kafka.output",
                    output_partitions, own.output_partitions));
  }
  SettingValues names = settings;
  names.insert(own.settings.begin(), own.settings.end());
  std::vector<std::string> differences;
  for (const auto& [name, unused] : names) {
    const std::string here = text_or_nothing(own.settings, name), there = text_or_nothing(settings, name);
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

void ClusterManifest::save(CheckpointMetadata& metadata, std::uint64_t seq) const {
  metadata[kHistoryKey] = history;
  metadata[kHistorySealKey] = history_seal(metadata, seq);
}

}  // namespace freshet
