#include "tests/unit/simulation/fake_kafka.h"

namespace freshet::testing {
namespace {

class FakeReader final : public TopicReader {
 public:
  FakeReader(const FakeTopics& topics, Fate& fate, OffsetRanges ranges)
      : topics_(topics), fate_(fate), ranges_(std::move(ranges)) {}

  void pop() override { head_.reset(); }
  RecordHeaders headers() const override { return {}; }

  const TopicRecord* peek() override {
    fate_.risk();
    for (int tries = 0; !head_ && tries < 3; ++tries) {
      auto& [partition, range] = *std::next(ranges_.begin(), static_cast<std::ptrdiff_t>(fate_.below(ranges_.size())));
      if (fate_.one_in(2)) fetch(partition, range);
    }
    return head_ ? &*head_ : nullptr;
  }

  std::uint64_t lag() const override {
    std::uint64_t lag = 0;
    for (const auto& [partition, range] : ranges_) lag += topics_.logs.at(partition).end - range.from;
    return lag;
  }

 private:
  void fetch(const Partition& partition, OffsetRange& range) {
    if ((range.to != kNoEnd && at_end_.contains(partition)) || topics_.leaderless.contains(partition)) return;
    const FakeTopics::Log& log = topics_.logs.at(partition);
    const auto next = log.records.lower_bound(range.from);
    if (next != log.records.end() && next->first < std::min(range.to, log.stable_end())) {
      held_ = next->second;
      head_ = {&partition, next->first, false, {held_.key, held_.value}};
      range.from = next->first + 1;
      at_end_.erase(partition);
    } else if (at_end_.insert(partition).second || range.from < log.stable_end()) {
      range.from = std::max(range.from, std::min(range.to, log.stable_end()));
      head_ = {&partition, range.from, true};
    }
  }

  const FakeTopics& topics_;
  Fate& fate_;
  OffsetRanges ranges_;
  std::set<Partition> at_end_;
  FakeTopics::Record held_;
  std::optional<TopicRecord> head_;
};

class FakePartitionReaders final : public PartitionReaders {
 public:
  FakePartitionReaders(const FakeTopics& topics, Fate& fate) : topics_(topics), fate_(fate) {}

  void add(const OffsetRanges& ranges) override {
    for (const auto& range : ranges) readers_.try_emplace(range.first, topics_, fate_, OffsetRanges{range});
  }
  TopicReader& reader_of(const Partition& partition) override { return readers_.at(partition); }

 private:
  const FakeTopics& topics_;
  Fate& fate_;
  std::map<Partition, FakeReader> readers_;
};

}  // namespace

Partition FakeTopics::output_partition(std::string_view key) { return {"out", key.back() % kOutputPartitions}; }

std::int64_t FakeTopics::append(const Partition& partition, Record record) {
  Log& log = logs[partition];
  log.records[log.end] = std::move(record);
  return log.end++;
}

void FakeTopics::compact(const std::string& topic) {
  for (auto& [partition, log] : logs) {
    if (partition.topic != topic) continue;
    std::map<std::string, std::int64_t> last;
    for (const auto& [offset, record] : log.records) {
      if (offset < log.stable_end()) last[record.key] = offset;
    }
    std::erase_if(log.records, [&](const auto& record) { return record.first < last[record.second.key]; });
  }
}

std::map<std::string, std::string> FakeTopics::last_values(const std::string& topic) const {
  std::map<std::string, std::string> values;
  for (const auto& [partition, log] : logs) {
    if (partition.topic != topic) continue;
    for (const auto& [offset, record] : log.records) {
      if (!log.undecided.contains(offset)) values[record.key] = record.value.value_or("");
    }
  }
  std::erase_if(values, [](const auto& value) { return value.second.empty(); });
  return values;
}

std::size_t FakeBroker::crash() {
  land_stragglers();
  const std::size_t in_flight = buffered();
  lists_.resize(fate_.below(lists_.size() + 1));
  topics_.stragglers.assign(lists_.begin(), lists_.end());
  if (!fate_.one_in(4)) land_stragglers();
  return in_flight;
}

void FakeBroker::land_stragglers() {
  for (const FakeTopics::Record& record : std::exchange(topics_.stragglers, {}))
    topics_.append(FakeTopics::output_partition(record.key), record);
}

OffsetRanges FakeBroker::extents(const std::string& topic) {
  fate_.risk();
  OffsetRanges extents;
  for (const auto& [partition, log] : topics_.logs) {
    if (partition.topic == topic) extents[partition] = {0, log.end};
  }
  return extents;
}

std::unique_ptr<PartitionReaders> FakeBroker::follow_input(const OffsetRanges& ranges) {
  auto readers = std::make_unique<FakePartitionReaders>(topics_, fate_);
  readers->add(ranges);
  return readers;
}

std::unique_ptr<TopicReader> FakeBroker::look_up(const OffsetRanges& ranges) {
  OffsetRanges read = ranges;
  if (fault_ == PlantedFault::kOutputNotReadAfterCrash) {
    for (auto& range : read) range.second.from = range.second.to;
  }
  return std::make_unique<FakeReader>(topics_, fate_, read);
}

std::vector<Partition> FakeBroker::input_partitions() {
  std::vector<Partition> partitions;
  for (const char* topic : {"in", "items"}) {
    for (const auto& extent : extents(topic)) partitions.push_back(extent.first);
  }
  return partitions;
}

void FakeBroker::publish(std::string_view key, std::optional<std::string_view> value) {
  fate_.risk();
  lists_.push_back({std::string(key), std::optional<std::string>(value)});
}

void FakeBroker::dead_letter(const DeadLetter& letter) {
  fate_.risk();
  dead_letters_.emplace_back(letter.content.value.value_or(""));
}

void FakeBroker::poll(const Delivered& delivered) {
  fate_.risk();
  land_stragglers();
  if (fate_.one_in(stalled_ ? 30 : 15)) stalled_ = !stalled_;
  if (stalled_) return;
  for (std::size_t count = fate_.below(lists_.size() + 1); count > 0; --count) {
    const Partition partition = FakeTopics::output_partition(lists_.front().key);
    delivered(partition.number, topics_.append(partition, lists_.front()));
    lists_.pop_front();
  }
  if (!dead_letters_.empty() && fate_.one_in(3)) {
    topics_.dead_letters.push_back(dead_letters_.front());
    dead_letters_.pop_front();
  }
}

}  // namespace freshet::testing
