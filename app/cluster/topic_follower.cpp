#include "app/cluster/topic_follower.h"

namespace freshet {

TopicFollower::TopicFollower(Broker& broker, Offsets starts) : positions_(std::move(starts)) {
  OffsetRanges ranges;
  for (const auto& [partition, offset] : positions_) ranges[partition].from = offset;
  reader_ = broker.look_up(ranges);
}

bool TopicFollower::read(std::size_t most, const std::function<void(const TopicRecord&)>& visit) {
  for (; most > 0; --most, reader_->pop()) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) return false;
    positions_[*record->partition] = record->offset + (record->is_end ? 0 : 1);
    if (record->is_end) {
      ended_.insert(*record->partition);
    } else {
      visit(*record);
    }
  }
  return true;
}

}  // namespace freshet
