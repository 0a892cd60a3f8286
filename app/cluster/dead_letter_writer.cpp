#include "app/cluster/dead_letter_writer.h"

#include "app/cluster/offsets.h"

namespace freshet {
namespace {

constexpr std::size_t kMissedRecordsPerStep = 2048;

}  // namespace

DeadLetterWriter::DeadLetterWriter(ShardedBroker& broker, const Settings& settings, Offsets written,
                                   const Offsets& input)
    : broker_(broker),
      decoder_(settings),
      rejects_(broker),
      written_(std::move(written)),
      acknowledged_(broker.dead_letters_written()) {
  for (const auto& [partition, end] : input) {
    if (const std::int64_t start = offset_in(written_, partition); start < end) missed_[partition] = {start, end};
  }
  if (!missed_.empty()) reader_ = broker.look_up(missed_);
  broker.write_dead_letters(true);
}

bool DeadLetterWriter::step(const Offsets& input, Time wall) {
  const bool busy = reader_ && write_missed(wall);
  if (!missed_.empty()) return busy;
  reader_.reset();
  if (broker_.dead_letters_acknowledged()) {
    written_ = input;
    has_new_letters_ = has_new_letters_ || acknowledged_ != broker_.dead_letters_written();
    acknowledged_ = broker_.dead_letters_written();
  }
  return busy;
}

bool DeadLetterWriter::write_missed(Time wall) {
  std::vector<Event> events;
  for (std::size_t left = kMissedRecordsPerStep; left > 0 && !missed_.empty(); --left, reader_->pop()) {
    const TopicRecord* record = reader_->peek();
    if (record == nullptr) return false;
    if (record->is_end) {
      missed_.erase(*record->partition);
      continue;
    }
    events.clear();
    const Decoded decoded = decoder_.decode(*record, wall, events);
    if (decoded.outcome == Decoded::kTryLater) return false;
    if (decoded.outcome == Decoded::kRejected) rejects_.reject(*record, *reader_, decoded.rejection, wall);
  }
  return true;
}

}  // namespace freshet
