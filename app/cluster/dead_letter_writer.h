#pragma once

#include "app/cluster/sharded_broker.h"
#include "app/service/reject_log.h"
#include "app/service/topic_decoder.h"

namespace freshet {

// Every instance sees every bad record, but only the owner of shard 0 writes dead letters, for the lifetime of this
// object. It first rereads the part of the input for which nobody wrote them. Use it only on the engine's thread.
class DeadLetterWriter {
 public:
  // Dead letters are known to exist up to `written`, and this instance has read up to `input`.
  DeadLetterWriter(ShardedBroker& broker, const Settings& settings, Offsets written, const Offsets& input);
  DeadLetterWriter(const DeadLetterWriter&) = delete;
  ~DeadLetterWriter() { broker_.write_dead_letters(false); }

  // Returns whether it has more to do at once.
  bool step(const Offsets& input, Time wall);
  // The bad records before these offsets have their dead letters.
  const Offsets& written() const { return written_; }
  // Whether new dead letters have been acknowledged since the last call. `written` should then be reported at once, so
  // that the shard's next owner does not write them again.
  bool take_new_letters() { return std::exchange(has_new_letters_, false); }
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
  bool has_new_letters_ = false;
};

}  // namespace freshet
