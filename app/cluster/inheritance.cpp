#include "app/cluster/inheritance.h"

#include "app/service/reading_rules.h"
#include "app/service/topic_sink.h"
#include "connectors/clock.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

constexpr std::size_t kInheritedRecordsPerStep = 2048;
// Beyond this many, a key may be published more than once.
constexpr std::size_t kMostInheritedKeysSeen = 400'000;

Offsets from_the_start(Offsets ends) {
  for (auto& [partition, offset] : ends) offset = 0;
  return ends;
}

}  // namespace

InheritedKeys::InheritedKeys(ShardedBroker& broker, Ownership gained, Offsets ends)
    : models_topic_(broker.models_topic()),
      gained_(std::move(gained)),
      ends_(std::move(ends)),
      follower_(broker, from_the_start(ends_)) {}

bool InheritedKeys::step(Pipeline& pipeline, Engine& engine) {
  std::vector<ListKey> keys;
  const bool more = follower_.read(kInheritedRecordsPerStep, [&](const TopicRecord& record) {
    if (!record.content.value || record.offset >= ends_.at(*record.partition)) return;
    const std::string_view key = record.content.key.value_or("");
    const bool is_model = record.partition->topic == models_topic_;
    std::optional<ListKey> list = is_model ? std::nullopt : list_key_of(key);
    if (is_model ? !key.starts_with(kSharedUser) : !list || !gained_.owns(list->kind, list->id)) return;
    if (seen_.size() == kMostInheritedKeysSeen) seen_.clear();
    if (!seen_.insert(std::hash<std::string_view>()(key)).second) return;
    list ? keys.push_back(std::move(*list)) : engine.exchange().review(key);
  });
  if (!keys.empty()) pipeline.republish(keys);
  return more;
}

MissedLetters::MissedLetters(Broker& broker, const Settings& settings, const Offsets& from, const Offsets& to)
    : decoder_(settings.input, settings.engine.types), rejects_(broker) {
  for (const auto& [partition, end] : to) {
    const std::int64_t start = from.contains(partition) ? from.at(partition) : 0;
    if (start < end) ranges_[partition] = {start, end};
  }
  if (!ranges_.empty()) reader_ = broker.look_up(ranges_);
}

bool MissedLetters::step() {
  const Time now = wall_clock();
  std::vector<Event> events;
  for (std::size_t left = kInheritedRecordsPerStep; left > 0 && !done(); --left, reader_->pop()) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) return false;
    if (record->is_end) {
      ranges_.erase(*record->partition);
      continue;
    }
    events.clear();
    const Decoded decoded = decode_in_cluster(decoder_, record->content, now, events);
    if (decoded.outcome == Decoded::kTryLater) return false;
    if (decoded.outcome == Decoded::kRejected) rejects_.reject(*record, *reader_, decoded.rejection, now);
  }
  return true;
}

}  // namespace freshet
