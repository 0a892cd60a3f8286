#include "app/cluster/sharded_broker.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/kafka/cluster.h"
#include "connectors/kafka/producer.h"
#include "connectors/kafka/shard_group.h"
#include "connectors/kafka/shard_writer.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Places in a writer's topics.
enum WriterTopic : std::size_t { kOutputTopic, kModelsTopic, kShardsTopic };

}  // namespace

// The group is not kafka.group itself, which takes offsets from outside only while it has no members.
ShardedBroker::ShardedBroker(const KafkaAccess& access, const ClusterSettings& settings, const BrokerOptions& options)
    : access_(access),
      settings_(settings),
      options_(options),
      shards_topic_(fmt::format("{}.{}.shards", access.settings.output, settings.name)),
      models_topic_(fmt::format("{}.{}.models", access.settings.output, settings.name)),
      group_name_(fmt::format("{}.{}", access.settings.group, shards_topic_)),
      layout_{static_cast<Shard>(settings.shards), {}} {
  options_.holder = fmt::format("the cluster '{}' of the group {}", settings.name, access.settings.group);
  options_.holder_is_cluster = true;
  plain_ = connect_broker(access, options_);
  create_topics();
}

ShardedBroker::~ShardedBroker() = default;

void ShardedBroker::create_topics() {
  KafkaAccess access = access_;
  access.settings.partitions = settings_.shards;
  Cluster cluster(access, access.settings.group, options_.wait);
  const auto milliseconds = [](Time span) { return std::to_string(std::max<Time>(1, span / kMillisecond)); };
  // Only closed segments are compacted, and a new instance reads both topics whole.
  cluster.create(shards_topic_, {{"cleanup.policy", "compact"}, {"segment.ms", milliseconds(kHour)}});
  cluster.create(models_topic_, {{"cleanup.policy", "compact"},
                                 {"segment.bytes", std::to_string(128 * kMiB)},
                                 {"max.compaction.lag.ms", milliseconds(access.settings.compaction_deadline)}});
  for (const std::string& topic : {shards_topic_, models_topic_}) {
    if (const int partitions = cluster.partitions(topic); partitions != static_cast<int>(settings_.shards)) {
      throw FatalError(
          fmt::format("cluster.shards is {}, but the topic {} was made for {}. Set it to that; or, to change it, stop "
                      "every instance and start them with a new cluster.name",
                      settings_.shards, topic, partitions));
    }
  }
}

void ShardedBroker::announce(std::string_view key, std::string_view value) {
  KafkaProducer producer(access_, 4 * kMiB, options_.blocked);
  producer.send(shards_topic_, key, value);
  for (; producer.unacknowledged() > 0; options_.blocked()) producer.poll(20);
}

void ShardedBroker::join_group() {
  group_ = std::make_unique<ShardGroup>(access_, group_name_, shards_topic_, settings_.session, options_.event_fd);
}

// The writers take the place of the plain producer, which is left with the dead letters.
void ShardedBroker::open_writer(Shard shard) {
  writers_[shard] = std::make_unique<ShardWriter>(
      access_, ShardWriter::Options{.transactional_id = fmt::format("{}.{}", shards_topic_, shard),
                                    .topics = {access_.settings.output, models_topic_, shards_topic_},
                                    .memory_bytes = std::max(access_.memory_bytes * 3 / 8 / settings_.shards, 2 * kMiB),
                                    .event_fd = options_.event_fd,
                                    .blocked = options_.blocked,
                                    .headers = list_headers(access_.settings)});
}

void ShardedBroker::close_writer(Shard shard) { writers_.erase(shard); }

void ShardedBroker::set_behind(bool behind) {
  for (const auto& [shard, writer] : writers_) writer->set_behind(behind);
}

void ShardedBroker::publish(std::string_view key, std::optional<std::string_view> value) {
  const std::size_t colon = key.find(':');
  const ListKind kind = list_kind_named(key.substr(0, colon)).value_or(ListKind::kTrending);
  if (const auto writer = writers_.find(layout_.shard_of(kind, key.substr(colon + 1))); writer != writers_.end())
    writer->second->send(kOutputTopic, ShardWriter::kByKey, key, value);
}

void ShardedBroker::share(const SharedRecord& record) {
  writers_.at(record.shard)->send(kModelsTopic, static_cast<std::int32_t>(record.shard), record.key, record.value);
}

void ShardedBroker::report(Shard shard, std::string_view key, std::string_view value) {
  writers_.at(shard)->send(kShardsTopic, static_cast<std::int32_t>(shard), key, value);
}

// Outside the transactions, since a letter that is too large must not fail one.
void ShardedBroker::dead_letter(const DeadLetter& letter) {
  if (!writes_letters_) return;
  plain_->dead_letter(letter);
  ++letters_written_;
}

void ShardedBroker::poll(const Delivered& /*delivered*/) {
  plain_->poll([](std::int32_t, std::int64_t) {});
}

std::size_t ShardedBroker::unacknowledged() const {
  std::size_t records = plain_->unacknowledged();
  for (const auto& [shard, writer] : writers_) records += writer->uncommitted();
  return records;
}

bool ShardedBroker::congested() const {
  return plain_->congested() ||
         std::ranges::any_of(writers_, [](const auto& writer) { return writer.second->congested(); });
}

}  // namespace freshet
