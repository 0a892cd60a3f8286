#include "app/cluster/models_topic.h"

#include <fmt/format.h>

#include <cassert>
#include <sstream>

#include "app/cluster/offsets.h"
#include "app/service/stored_progress.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

constexpr Time kShareSpacing = 200 * kMillisecond, kShareSpacingInBacklog = 2 * kSecond;
// More than the others share for one full round, so that reading them keeps up with the input.
constexpr std::size_t kModelsPerStep = 32'768;
// In the checkpoint's metadata: the manifest's id, and then "TOPIC PARTITION OFFSET" for each partition.
constexpr const char* kModelsProgressKey = "cluster.models";

Offsets saved_model_offsets(const ShardedBroker& broker, const CheckpointMetadata& metadata,
                            const std::string& cluster) {
  Offsets starts = starts_of(broker.topics().models, broker.shards());
  std::istringstream words(text_or_nothing(metadata, kModelsProgressKey));
  if (std::string id; !(words >> id) || id != cluster) return starts;
  Partition partition;
  for (std::int64_t offset = 0; words >> partition.topic >> partition.number >> offset;) starts[partition] = offset;
  return starts;
}

}  // namespace

ModelsTopic::ModelsTopic(ShardedBroker& broker, Engine& engine, std::string cluster)
    : broker_(broker),
      engine_(engine),
      cluster_(std::move(cluster)),
      follower_(broker, saved_model_offsets(broker, engine.metadata(), cluster_)) {}

bool ModelsTopic::trade(const Ownership& ownership, bool backlog, Time now) {
  ModelExchange& exchange = engine_.exchange();
  if (!last_share_ || now - *last_share_ >= (backlog ? kShareSpacingInBacklog : kShareSpacing)) {
    last_share_ = now;
    for (const SharedRecord& record : exchange.share()) {
      assert(ownership.owned.contains(record.shard));
      broker_.writer(record.shard).send(ShardTopic::kModels, record.key, record.value);
    }
  }
  return follower_.read(kModelsPerStep, [&](const TopicRecord& record) {
    if (!ownership.owned.contains(record.partition->number))
      exchange.absorb(record.content.key.value_or(""), record.content.value);
  });
}

void ModelsTopic::save_progress(CheckpointMetadata& metadata) const {
  std::string& text = metadata[kModelsProgressKey] = cluster_;
  for (const auto& [partition, offset] : follower_.positions())
    text += fmt::format(" {} {} {}", partition.topic, partition.number, offset);
}

}  // namespace freshet
