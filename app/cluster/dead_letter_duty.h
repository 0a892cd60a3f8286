#pragma once

#include "app/cluster/sharded_broker.h"
#include "app/service/reject_log.h"
#include "app/service/topic_decoder.h"

namespace freshet {

// Every instance meets every bad record, but only the owner of shard 0 writes dead letters, for as long as it keeps one
// of these. It begins with those that nobody wrote, by reading that part of the input again. For the engine's thread.
class DeadLetterDuty {
 public:
  // Dead letters are known to exist up to `written`, and this instance has read up to `input`.
  DeadLetterDuty(ShardedBroker& broker, const Settings& settings, Offsets written, const Offsets& input);
  DeadLetterDuty(const DeadLetterDuty&) = delete;
  ~DeadLetterDuty() { broker_.write_dead_letters(false); }

  // Returns whether it has more to do at once.
  bool step(const Offsets& input, Time wall);
  // The bad records before these offsets have their dead letters.
  const Offsets& written() const { return written_; }
  // Whether `written` has passed new dead letters since the last call, which a successor should not write again.
  bool take_news() { return std::exchange(has_news_, false); }
  bool settled() const { return missed_.empty() && acknowledged_ == broker_.dead_letters_written(); }

 private:
  bool write_missed(Time wall);

  ShardedBroker& broker_;
  TopicDecoder decoder_;
  RejectLog rejects_;
  Offsets written_;
  OffsetRanges missed_;
  std::unique_ptr<TopicReader> reader_;
  std::uint64_t acknowledged_;
  bool has_news_ = false;
};

}  // namespace freshet
