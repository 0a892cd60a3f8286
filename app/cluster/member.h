#pragma once

#include "app/cluster/catch_up.h"
#include "app/cluster/dead_letter_duty.h"
#include "app/cluster/scenario_agreement.h"
#include "app/service/key_repair.h"
#include "app/service/membership.h"
#include "app/service/state_machine.h"

namespace freshet {

// One instance's part in a cluster: it joins once it has caught up, takes over the shards that Kafka assigns to it, and
// gives up the others. It knows Kafka only through a ClusterTransport and time only as a Clock. For the engine's
// thread.
class ClusterMember final : public Membership {
 public:
  // From here on, the engine owns nothing until a shard is taken over.
  ClusterMember(Engine& engine, const Settings& settings, ShardedBroker& broker, const Clock& clock, std::string name);

  void start(const TopicSource& source) override;
  bool step(Pipeline& pipeline, Time now) override;
  void reconfigure(const SettingValues& scenarios) override;
  bool settled() const override;
  void save_progress(CheckpointMetadata& metadata) const override;
  std::vector<ShardStatus> status() const override;

 private:
  enum class State : std::uint8_t {
    kNew,
    kCatchingUp,  // Joining takes shards from the others, whose lists would stand still until it had read the rest.
    kJoined,
  };
  // A takeover goes through these in order. A shard can be given up in any of them.
  enum class ShardState : std::uint8_t {
    kElsewhere,
    kFencing,          // Its writer shuts out the former owner's.
    kReadingProgress,  // Up to the last that the former owner committed.
    kReadingInput,     // As far as that owner had, so that lists do not go back in time.
    kRepairing,        // The engine owns it, and former owners' keys are published again.
    kOwned,
  };
  static StateMachine<ShardState> shard_lifecycle();

  void check_input_holds(const Offsets& reported);
  void follow_assignment(Time now);
  void give_up(Shard shard);
  void take_over_anew();
  void advance_takeovers(const Offsets& input);
  // Returns whether the engine can have the shard.
  bool advance_takeover(Shard shard, const Offsets& input);
  void take_over(const std::set<Shard>& shards, const Offsets& input);
  void restart_repair();
  bool needs_repair(const TopicRecord& record) const;
  bool repair(Pipeline& pipeline);
  void report_progress(const Offsets& input, Time now);

  std::size_t shards_in(ShardState state) const;
  bool is_consistent() const;

  Engine& engine_;
  const Settings& settings_;
  ShardedBroker& broker_;
  const Clock& clock_;
  const std::string name_;
  StateMachine<State> state_{State::kNew,
                             {{State::kNew, {State::kCatchingUp}}, {State::kCatchingUp, {State::kJoined}}}};
  std::vector<StateMachine<ShardState>> shards_;
  Ownership ownership_;  // The shards in kRepairing and kOwned.

  const TopicSource* source_ = nullptr;           // From kCatchingUp on.
  std::unique_ptr<ShardsTopic> shards_topic_;     // The same.
  std::unique_ptr<ScenarioAgreement> scenarios_;  // The same.
  CatchUp catch_up_;

  Assignment assignment_;
  Time next_claim_ = 0;
  std::optional<KeyRepair> repair_;             // While a shard is in kRepairing.
  std::optional<DeadLetterDuty> dead_letters_;  // While it owns shard 0.
  Offsets reported_input_;
  std::optional<Time> last_report_;  // Nothing if one is due at once.
};

}  // namespace freshet
