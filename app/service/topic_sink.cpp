#include "app/service/topic_sink.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/common/log.h"
#include "engine/base/check.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr std::size_t kUnverifiedKeysPerStep = 64;
// The metadata key for the Kafka cluster, the topic and its number of partitions. It stays even when the output's
// progress is erased.
constexpr const char* kOutputLayoutKey = "output.layout";

// Whether a topic that holds lists has gained partitions since the last checkpoint.
bool has_outgrown_layout(const CheckpointMetadata& metadata, const std::string& prefix, const OffsetRanges& extents) {
  const auto saved = metadata.find(kOutputLayoutKey);
  return saved != metadata.end() && saved->second.starts_with(prefix) &&
         std::stoul(saved->second.substr(prefix.size())) < extents.size() &&
         std::ranges::any_of(extents, [](const auto& extent) { return extent.second.to > 0; });
}

}  // namespace

TopicSink::TopicSink(Broker& broker, const std::string& topic, const CheckpointMetadata& metadata, bool republish)
    : broker_(broker), cluster_(broker.cluster_id()), topic_(topic) {
  const OffsetRanges extents = broker.extents(topic);
  OutputProgress saved = OutputProgress::load(metadata).value_or(OutputProgress());
  const bool is_new = republish || saved.cluster != cluster_ || !saved.offsets.contains({topic, 0});
  const auto is_gone = [&](const auto& offset) {
    return !extents.contains(offset.first) || offset.second > extents.at(offset.first).to;
  };
  const bool recreated = !is_new && std::ranges::any_of(saved.offsets, is_gone);
  if (recreated) {
    log_warning(fmt::format("the topic {} was recreated or cut short, so every list is published again", topic));
  }
  if (is_new || recreated) tracking_.move_to(Tracking::kNeedsRefill);
  const std::string prefix = fmt::format("{} {} ", cluster_, topic);
  layout_ = prefix + std::to_string(extents.size());
  if (needs_refill() ? !republish && !recreated && has_outgrown_layout(metadata, prefix, extents)
                     : saved.offsets.size() != extents.size()) {
    throw FatalError(
        fmt::format("partitions were added to {}, which moves its keys and leaves old lists behind in the old "
                    "partitions. Use a new kafka.output, or accept that with --republish",
                    topic));
  }
  for (const auto& [partition, extent] : extents) {
    ends_[partition] = extent.to;
    const std::int64_t from = needs_refill() ? extent.from : std::max(extent.from, saved.offsets[partition]);
    if (from < extent.to) unverified_[partition] = {from, extent.to};
  }
}

void TopicSink::stop_tracking_offsets() {
  tracking_.move_to(Tracking::kOff);
  unverified_.clear();
}

void TopicSink::write(std::span<const OutputRecord> records) {
  for (const OutputRecord& record : records) {
    key_.assign(record.list->kind_name()).append(":").append(record.list->id);
    broker_.publish(key_, record.list->is_tombstone() ? std::nullopt : std::optional<std::string_view>(record.json));
  }
}

void TopicSink::flush() {
  for (poll(); broker_.unacknowledged() > 0; poll()) broker_.pause();
  if (retiring_.empty() || to_search_) return;
  to_search_.emplace();
  for (const auto& [partition, end] : ends_) (*to_search_)[partition] = {0, end};
}

void TopicSink::poll() {
  Partition partition{topic_};
  broker_.poll([&](std::int32_t number, std::int64_t offset) {
    partition.number = number;
    on_delivery(partition, offset);
  });
}

void TopicSink::on_delivery(const Partition& partition, std::int64_t offset) {
  FRESHET_CHECK(!tracking_.is(Tracking::kOff));
  const std::int64_t expected = std::exchange(ends_[partition], offset + 1);
  if (offset > expected) {
    unverified_.try_emplace(partition, OffsetRange{expected}).first->second.to = offset;
    unverified_has_gap_ = true;
  } else if (offset < expected) {
    unverified_[partition] = {0, offset + 1};
    if (needs_refill()) return;
    log_warning(fmt::format("the topic {} has lost records, so every list is published again", topic_));
    tracking_.move_to(Tracking::kNeedsRefill);
  }
}

TopicSink::Repaired TopicSink::repair(Pipeline& pipeline) {
  FRESHET_CHECK(has_unverified());
  if (!repair_) {
    repair_.emplace(broker_, KeyRepair::Scope{.ranges = std::exchange(unverified_, {})});
    repair_has_gap_ = std::exchange(unverified_has_gap_, false);
  }
  const KeyRepair::Step step = repair_->step(pipeline, kUnverifiedKeysPerStep);
  if (repair_->done()) repair_.reset();
  return {step.more_have_arrived, step.lists > 0 && std::exchange(repair_has_gap_, false)};
}

void TopicSink::retire(const std::set<std::string>& scenarios) {
  retiring_.insert(scenarios.begin(), scenarios.end());
  to_search_.reset();
  retirement_.reset();
}

bool TopicSink::retire_some(Pipeline& pipeline) {
  if (!to_search_) return false;
  if (!retirement_) {
    const auto is_retiring = [this](const TopicRecord& record) {
      const std::optional<ListKey> list = list_key_of(record.content.key.value_or(""));
      return record.content.value && list && retiring_.contains(list->scenario);
    };
    retirement_.emplace(broker_, KeyRepair::Scope{.ranges = *to_search_, .selects = is_retiring});
  }
  const bool more_have_arrived = retirement_->step(pipeline, kUnverifiedKeysPerStep).more_have_arrived;
  if (retirement_->done()) {
    retiring_.clear();
    retire({});
  }
  return more_have_arrived;
}

void TopicSink::save_progress(CheckpointMetadata& metadata) const {
  FRESHET_CHECK(broker_.unacknowledged() == 0 && "a checkpoint vouches only for output that is durable");
  metadata[kOutputLayoutKey] = layout_;
  if (!tracking_.is(Tracking::kOn) || has_retiring()) {
    metadata.erase(kOutputTopicKey);
    return;
  }
  OutputProgress progress{cluster_, ends_};
  const auto stop_before = [&progress](const OffsetRanges& ranges) {
    for (const auto& [partition, range] : ranges)
      progress.offsets[partition] = std::min(progress.offsets[partition], range.from);
  };
  stop_before(unverified_);
  if (repair_) stop_before(repair_->remaining());
  progress.save(metadata);
}

}  // namespace freshet
