#include "app/service/recreation_detector.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/base/errors.h"

namespace freshet {
namespace {

// A check opens its own connection, so checks are rare unless the service was suspended or lost contact with Kafka.
constexpr Time kRecreationCheckInterval = kMinute, kRecreationCheckSpacing = 2 * kSecond,
               kSuspiciousPause = 2 * kSecond;
// How long a check waits for a partition whose leader is unreachable.
constexpr Time kRecreationCheckTimeout = 30 * kSecond;

}  // namespace

MarkCheck::MarkCheck(Broker& broker, RecordMarks marks) : awaited_(std::move(marks)) {
  std::erase_if(awaited_, [](const auto& mark) { return mark.second.offset < 0; });
  OffsetRanges ranges;
  for (const auto& [partition, mark] : awaited_) ranges[partition] = {mark.offset, mark.offset + 1};
  if (!ranges.empty()) reader_ = broker.look_up(ranges);
}

bool MarkCheck::poll() {
  for (; !awaited_.empty(); reader_->pop()) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) return false;
    const auto mark = awaited_.find(*record->partition);
    if (mark == awaited_.end()) continue;
    if (!record->is_end && fingerprint_of(record->content) != mark->second.fingerprint)
      recreated_.insert(record->partition->topic);
    awaited_.erase(mark);
  }
  return true;
}

void RecreationDetector::begin_check(const std::map<Partition, InputPosition>& positions, Time now) {
  RecordMarks anchors;
  next_anchors_.clear();
  for (const auto& [partition, at] : positions) {
    if (!is_suspicious_ && at.anchor == at.last) continue;
    anchors[partition] = at.anchor;
    next_anchors_[partition] = at.last;
  }
  is_suspicious_ = false;
  last_check_ = now;
  if (!anchors.empty()) check_ = std::make_unique<MarkCheck>(broker_, std::move(anchors));
}

void RecreationDetector::step(std::map<Partition, InputPosition>& positions, Time now) {
  is_suspicious_ = now - std::exchange(last_step_, now) >= kSuspiciousPause || !broker_.reachable() || is_suspicious_;
  if (!check_ && now - last_check_ >= (is_suspicious_ ? kRecreationCheckSpacing : kRecreationCheckInterval) &&
      broker_.reachable())
    begin_check(positions, now);
  if (!check_) return;
  const bool is_done = check_->poll();
  if (!check_->recreated_topics().empty()) {
    throw FatalError(fmt::format(
        "the topic {} was recreated: it no longer holds the records that were read. `freshet run` names the "
        "remedy when it starts again",
        *check_->recreated_topics().begin()));
  }
  if (!is_done && now - last_check_ < kRecreationCheckTimeout) return;
  for (const auto& [partition, mark] : next_anchors_) {
    if (mark.offset >= 0 && check_->has_answered(partition)) positions.at(partition).anchor = mark;
  }
  // Close the connection on another thread, because that can take longer than a round should.
  closing_ = std::async(std::launch::async, [check = std::move(check_)]() mutable { check.reset(); });
}

}  // namespace freshet
