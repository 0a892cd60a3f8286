#pragma once

#include <unordered_set>

#include "app/service/bookmarks.h"
#include "connectors/sink.h"

namespace freshet {

// Nothing if it is no key of Freshet's.
std::optional<ListKey> list_key_of(std::string_view key);

// The output topic as a sink. It accounts for every offset: records that this process did not write, and that no
// checkpoint vouches for, are *in doubt* until their keys have been published again. They come from a run that crashed,
// from another state, or from another writer.
class TopicSink final : public Sink {
 public:
  // With `republish`, takes the topic to be new to the state. Throws FatalError if its keys have moved.
  TopicSink(Broker& broker, const std::string& topic, const Bookmarks& bookmarks, bool republish);

  void write(std::span<const OutputRecord> records) override;
  void flush() override;
  // Takes in the acknowledgements that have arrived.
  void poll();

  // For a cluster, where many write the topic and each shard's new owner corrects its keys.
  void keep_no_account();

  // True if the topic may lack lists, until `refill_begun` says that all wait to be published.
  bool needs_refill() const { return needs_refill_; }
  void refill_begun() { needs_refill_ = false; }

  struct Doubts {
    std::vector<ListKey> keys;
    bool more_have_arrived = false;
  };
  bool has_doubts() const { return !doubts_.empty() || !checking_.empty(); }
  bool checking() const { return !checking_.empty(); }
  // Some of the keys in doubt, as far as they have arrived. Publish them before the next checkpoint.
  Doubts next_doubts(std::size_t most_keys);
  // Whether another writer's records have turned up since the last call.
  bool take_intrusion() { return std::exchange(intruded_, false); }

  // Only after `flush`.
  void save_bookmark(Bookmarks& bookmarks) const;

 private:
  void on_delivery(const Partition& partition, std::int64_t offset);

  Broker& broker_;
  std::string cluster_, topic_, layout_, key_;
  bool needs_refill_ = false, intruded_ = false, keeps_account_ = true;
  Offsets ends_;
  OffsetRanges doubts_;
  OffsetRanges checking_;  // What `reader_` has left to read.
  std::unique_ptr<TopicReader> reader_;
  bool checking_intrusion_ = false, doubts_are_intrusion_ = false;
  std::unordered_set<std::string> checked_keys_;
};

}  // namespace freshet
