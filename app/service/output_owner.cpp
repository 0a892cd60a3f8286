#include "app/service/output_owner.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/service/data_loss_condition.h"

namespace freshet {
namespace {

// How many offsets to read at the end of each partition. This is enough to get past the transaction markers there.
constexpr std::int64_t kTailOffsets = 64;

struct ListOrigin {
  Time written = kNever;
  std::string place;
  std::string inputs;  // The input topics from the list's header. Empty if no list has that header.
};

OffsetRanges unverified_tails(Broker& broker, const std::string& topic, const CheckpointMetadata& metadata) {
  OutputProgress verified = OutputProgress::load(metadata).value_or(OutputProgress());
  if (verified.cluster != broker.cluster_id()) verified.offsets.clear();
  OffsetRanges tails;
  for (const auto& [partition, extent] : broker.extents(topic)) {
    // A partition that ends before the saved offset has been recreated.
    const std::int64_t known = verified.offsets[partition] <= extent.to ? verified.offsets[partition] : 0;
    const std::int64_t from = std::max({extent.from, known, extent.to - kTailOffsets});
    if (from < extent.to) tails[partition] = {from, extent.to};
  }
  return tails;
}

ListOrigin newest_origin(Broker& broker, OffsetRanges tails) {
  ListOrigin newest;
  if (tails.empty()) return newest;
  // Read uncommitted records too. A killed instance's open transaction would block a reader of committed ones, and its
  // lists name their input just as well.
  const std::unique_ptr<TopicReader> reader = broker.look_up_uncommitted(tails);
  while (!tails.empty()) {
    const TopicRecord& record = await_record(*reader, broker);
    const Time written = record.content.timestamp.value_or(0);
    for (const auto& [name, value] : record.is_end ? RecordHeaders() : reader->headers()) {
      const ListOrigin origin{written, origin_of(record), value.value_or("")};
      if (name == kInputHeader && std::tie(origin.written, origin.place) > std::tie(newest.written, newest.place))
        newest = origin;
    }
    const auto tail = tails.find(*record.partition);
    if (tail != tails.end() && (record.is_end || record.offset + 1 == tail->second.to)) tails.erase(tail);
    reader->pop();
  }
  return newest;
}

}  // namespace

void refuse_foreign_output(Broker& broker, const KafkaSettings& topics, const CheckpointMetadata& metadata,
                           const std::string& accepted) {
  const ListOrigin newest = newest_origin(broker, unverified_tails(broker, topics.output, metadata));
  std::set<std::string> own = InputProgress::load(metadata).value_or(InputProgress()).topics();
  own.insert(topics.inputs.begin(), topics.inputs.end());
  const auto is_own = [&own](const std::string& topic) { return own.contains(topic); };
  if (std::ranges::all_of(SettingTable::split_list(newest.inputs), is_own)) return;
  const std::string inputs = fmt::format("{}", fmt::join(topics.inputs, ","));
  DataLossCondition{
      fmt::format("the topic {} holds lists that were made from {}, and this state reads {}", topics.output,
                  excerpt(newest.inputs, 300), inputs),
      fmt::format("{} at {} overwritten from {}", newest.place, newest.written, inputs),
      "Check kafka.input, or give this state its own kafka.output; or, to replace all of those lists, add "
      "--accept-overwrite"}
      .require_acceptance(accepted);
}

}  // namespace freshet
