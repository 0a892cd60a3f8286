#pragma once

#include "app/service/key_repair.h"
#include "app/service/state_machine.h"
#include "app/service/stored_progress.h"
#include "connectors/common/sink.h"

namespace freshet {

// The output topic as a sink. It tracks every offset: records that this process did not write, and that no checkpoint
// covers, are "unverified" until their keys have been published again. They come from a run that crashed, from another
// state, or from another writer. Use it only on the engine's thread.
class TopicSink final : public Sink {
 public:
  // With `republish`, the topic is treated as new to the state. Otherwise, throws FatalError if partitions were added,
  // which moves the keys.
  TopicSink(Broker& broker, const std::string& topic, const CheckpointMetadata& metadata, bool republish);

  void write(std::span<const OutputRecord> records) override;
  void flush() override;
  // Processes the acknowledgements that have arrived.
  void poll();

  // Call this in a cluster, where many instances write the topic and each shard's new owner repairs its keys.
  void stop_tracking_offsets();

  // Whether the topic may lack lists. The caller must then queue all lists for publishing, and call `refill_begun`.
  bool needs_refill() const { return tracking_.is(Tracking::kNeedsRefill); }
  void refill_begun() { tracking_.move_to(Tracking::kOn); }

  struct Repaired {
    bool more_have_arrived = false;
    bool found_intruder = false;  // Another writer has written lists while this one ran.
  };
  bool has_unverified() const { return !unverified_.empty() || repairing(); }
  bool repairing() const { return repair_.has_value(); }
  // Republishes some of the unverified keys, as far as their records have been fetched.
  Repaired repair(Pipeline& pipeline);

  // Schedules tombstones for these scenarios' keys. The search for the keys starts after the next `flush`.
  void retire(const std::set<std::string>& scenarios);
  bool has_retiring() const { return !retiring_.empty(); }
  // Returns whether it has more to do at once.
  bool retire_some(Pipeline& pipeline);

  // Call this only after `flush`.
  void save_progress(CheckpointMetadata& metadata) const;

 private:
  enum class Tracking : std::uint8_t { kOn, kNeedsRefill, kOff };

  void on_delivery(const Partition& partition, std::int64_t offset);

  Broker& broker_;
  std::string cluster_, topic_, layout_, key_;
  StateMachine<Tracking> tracking_{Tracking::kOn,
                                   {{Tracking::kOn, {Tracking::kNeedsRefill, Tracking::kOff}},
                                    {Tracking::kNeedsRefill, {Tracking::kOn, Tracking::kOff}}}};
  Offsets ends_;
  OffsetRanges unverified_;  // Excludes the ranges that `repair_` is working on.
  std::optional<KeyRepair> repair_;
  std::set<std::string> retiring_;
  std::optional<OffsetRanges> to_search_;  // Where to look for the keys of `retiring_`. It is set by `flush`.
  std::optional<KeyRepair> retirement_;
  // Whether `unverified_` and `repair_`, respectively, may cover another writer's records.
  bool unverified_has_gap_ = false, repair_has_gap_ = false;
};

}  // namespace freshet
