#include "app/cluster/shards_topic.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>

#include "app/cluster/offsets.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::string_view kManifestRecordKey = "manifest", kProgressRecordKey = "progress",
                           kScenariosRecordKey = "scenarios";

boost::json::array offsets_json(const Offsets& offsets) {
  boost::json::array json;
  for (const auto& [partition, offset] : offsets)
    json.push_back({{"topic", partition.topic}, {"partition", partition.number}, {"offset", offset}});
  return json;
}

Offsets offsets_in_json(const boost::json::value& json) {
  Offsets offsets;
  for (const boost::json::value& entry : json.as_array()) {
    offsets[{std::string(entry.at("topic").as_string()), entry.at("partition").to_number<std::int32_t>()}] =
        entry.at("offset").as_int64();
  }
  return offsets;
}

std::string manifest_record(const ClusterManifest& manifest) {
  return boost::json::serialize(boost::json::object{{"id", manifest.id},
                                                    {"history", manifest.history},
                                                    {"input_start", offsets_json(manifest.input_start)},
                                                    {"output_partitions", manifest.output_partitions},
                                                    {"settings", boost::json::value_from(manifest.settings)}});
}

ClusterManifest manifest_in_json(const boost::json::value& json) {
  return {.id = std::string(json.at("id").as_string()),
          .history = std::string(json.at("history").as_string()),
          .input_start = offsets_in_json(json.at("input_start")),
          .output_partitions = json.at("output_partitions").to_number<std::size_t>(),
          .settings = boost::json::value_to<SettingValues>(json.at("settings"))};
}

std::string progress_record(const ShardProgress& progress) {
  return boost::json::serialize(boost::json::object{{"owner", progress.owner},
                                                    {"input", offsets_json(progress.input)},
                                                    {"dead_letters", offsets_json(progress.dead_letters)}});
}

ShardProgress progress_in_json(const boost::json::value& json, Time time) {
  return {std::string(json.at("owner").as_string()), offsets_in_json(json.at("input")),
          offsets_in_json(json.at("dead_letters")), time};
}

}  // namespace

ShardsTopic::ShardsTopic(ShardedBroker& broker, const ClusterManifest& own)
    : broker_(broker),
      follower_(broker, starts_of(broker.topics().shards, broker.shards())),
      progress_(broker.shards()) {
  for (read(); !follower_.saw_ends(); read()) broker.pause();
  if (!knows_manifest()) {
    broker.announce(kManifestRecordKey, manifest_record(own));
    for (read(); !knows_manifest(); read()) {
      broker.poll({});
      broker.pause();
    }
    // If several instances create the cluster at once, the first manifest wins. Compaction would keep the last one, so
    // write the winner again.
    if (manifest_.id != own.id) broker.announce(kManifestRecordKey, manifest_record(manifest_));
  }
  manifest_.admit(own);
}

void ShardsTopic::read() {
  follower_.read(SIZE_MAX, [this](const TopicRecord& record) {
    if (!record.content.value || take(record)) return;
    throw FatalError(
        fmt::format("the cluster's topics were written by another release of Freshet: this one cannot read {}. Stop "
                    "every instance, and start them all on one release with a new cluster.name. Their states carry on",
                    origin_of(record)));
  });
}

bool ShardsTopic::take(const TopicRecord& record) {
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;  // A setting can hold any bytes.
  try {
    const boost::json::value json = boost::json::parse(record.content.value.value_or(""), {}, options);
    if (record.content.key == kProgressRecordKey) {
      progress_.at(record.partition->number) = progress_in_json(json, record.content.timestamp.value_or(0));
    } else if (record.content.key == kScenariosRecordKey) {
      scenarios_ = {boost::json::value_to<SettingValues>(json.at("settings")),
                    boost::json::value_to<std::map<std::string, Time>>(json.at("experiment_starts"))};
    } else if (record.content.key != kManifestRecordKey) {
      return false;
    } else if (!knows_manifest()) {
      manifest_ = manifest_in_json(json);
    }
    return true;
  } catch (const std::exception&) {
    return false;  // The exception that Boost.JSON throws for a missing field depends on its version.
  }
}

void ShardsTopic::write(Shard shard, const ShardProgress& progress) {
  broker_.writer(shard).send(ShardTopic::kShards, kProgressRecordKey, progress_record(progress));
}

void ShardsTopic::announce(const AgreedScenarios& scenarios) {
  broker_.announce(kScenariosRecordKey,
                   boost::json::serialize(boost::json::object{
                       {"settings", boost::json::value_from(scenarios.settings)},
                       {"experiment_starts", boost::json::value_from(scenarios.experiment_starts)}}));
}

Offsets ShardsTopic::furthest_input() const {
  Offsets furthest;
  for (const ShardProgress& progress : progress_) {
    for (const auto& [partition, offset] : progress.input) furthest[partition] = std::max(furthest[partition], offset);
  }
  return furthest;
}

}  // namespace freshet
