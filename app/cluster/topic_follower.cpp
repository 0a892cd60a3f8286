#include "app/cluster/topic_follower.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace freshet {

Offsets next_offsets(const InputBookmark& bookmark) {
  Offsets offsets;
  for (const auto& [partition, at] : bookmark.positions) offsets[partition] = at.next;
  return offsets;
}

bool reaches(const Offsets& positions, const Offsets& goals) {
  return std::ranges::all_of(goals, [&](const auto& goal) {
    const auto position = positions.find(goal.first);
    return goal.second <= (position == positions.end() ? 0 : position->second);
  });
}

std::string offsets_text(const Offsets& offsets) {
  std::string text;
  for (const auto& [partition, offset] : offsets)
    text += fmt::format("{}{} {} {}", text.empty() ? "" : " ", partition.topic, partition.number, offset);
  return text;
}

Offsets offsets_from(const std::string& text) {
  std::istringstream words(text);
  Offsets offsets;
  Partition partition;
  for (std::int64_t offset = 0; words >> partition.topic >> partition.number >> offset;) offsets[partition] = offset;
  return offsets;
}

Offsets starts_of(const std::string& topic, std::size_t partitions) {
  Offsets starts;
  while (starts.size() < partitions) starts.emplace(Partition{topic, static_cast<std::int32_t>(starts.size())}, 0);
  return starts;
}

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
