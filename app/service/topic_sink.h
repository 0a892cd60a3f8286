#pragma once

#include "app/service/key_repair.h"
#include "app/service/state_machine.h"
#include "app/service/stored_progress.h"
#include "connectors/common/sink.h"

namespace freshet {

// The output topic as a sink. It accounts for every offset: records that this process did not write, and that no
// checkpoint vouches for, are *unverified* until their keys have been published again. They come from a run that
// crashed, from another state, or from another writer. For the engine's thread.
class TopicSink final : public Sink {
 public:
  // With `republish`, takes the topic to be new to the state. Throws FatalError if its keys have moved.
  TopicSink(Broker& broker, const std::string& topic, const CheckpointMetadata& metadata, bool republish);

  void write(std::span<const OutputRecord> records) override;
  void flush() override;
  // Takes in the acknowledgements that have arrived.
  void poll();

  // For a cluster, where many write the topic and each shard's new owner repairs its keys.
  void keep_no_account();

  // True if the topic may lack lists, until `refill_begun` says that all wait to be published.
  bool needs_refill() const { return account_.is(Account::kNeedsRefill); }
  void refill_begun() { account_.move_to(Account::kKept); }

  struct Repaired {
    bool more_have_arrived = false;
    bool found_intruder = false;  // Another writer has written lists while this one ran.
  };
  bool has_unverified() const { return !unverified_.empty() || repairing(); }
  bool repairing() const { return repair_.has_value(); }
  // Publishes some of the unverified keys again, as far as they have arrived.
  Repaired repair(Pipeline& pipeline);

  // These scenarios' keys are to get tombstones. The topic is searched for them from the next `flush` on.
  void retire(const std::set<std::string>& scenarios);
  bool has_retiring() const { return !retiring_.empty(); }
  // Returns whether it has more to do at once.
  bool retire_some(Pipeline& pipeline);

  // Only after `flush`.
  void save_progress(CheckpointMetadata& metadata) const;

 private:
  enum class Account : std::uint8_t { kKept, kNeedsRefill, kNotKept };

  void on_delivery(const Partition& partition, std::int64_t offset);

  Broker& broker_;
  std::string cluster_, topic_, layout_, key_;
  StateMachine<Account> account_{Account::kKept,
                                 {{Account::kKept, {Account::kNeedsRefill, Account::kNotKept}},
                                  {Account::kNeedsRefill, {Account::kKept, Account::kNotKept}}}};
  Offsets ends_;
  OffsetRanges unverified_;  // Beside what `repair_` has left to read.
  std::optional<KeyRepair> repair_;
  std::set<std::string> retiring_;
  std::optional<OffsetRanges> to_search_;  // For their keys, once it is known.
  std::optional<KeyRepair> retirement_;
  // Whether each may hold another writer's records.
  bool unverified_has_gap_ = false, repair_has_gap_ = false;
};

}  // namespace freshet
