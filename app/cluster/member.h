#pragma once

#include "app/cluster/catch_up.h"
#include "app/cluster/dead_letter_writer.h"
#include "app/cluster/scenario_agreement.h"
#include "app/service/key_repair.h"
#include "app/service/membership.h"
#include "app/service/state_machine.h"

namespace freshet {

// One instance's membership of a cluster. The instance joins once it has caught up, takes over the shards that Kafka
// assigns to it, and gives up the others. It reaches Kafka only through a ClusterTransport and time only through a
// Clock, so that both can be simulated. Use it only on the engine's thread.
class ClusterMember final : public Membership {
 public:
  // After construction, the engine publishes nothing until it takes over a shard.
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
    // Joining now would take shards from other instances, and freeze their lists until this one had caught up.
    kCatchingUp,
    kJoined,
  };
  // A takeover goes through these states in order. A shard can be given up in any of them.
  enum class ShardState : std::uint8_t {
    kElsewhere,
    kFencing,          // The new writer is fencing off the former owner's writer.
    kReadingProgress,  // Reading the shards topic up to the former owner's last progress report.
    kReadingInput,     // Reading the input as far as the former owner had, so that no list gets older.
    kRepairing,        // The engine owns the shard, and republishes the keys that former owners wrote.
    kOwned,
  };
  static StateMachine<ShardState> shard_lifecycle();

  void check_input_holds(const Offsets& reported);
  void follow_assignment(Time now);
  void give_up(Shard shard);
  void take_over_anew();
  void advance_takeovers(const Offsets& input);
  // Returns whether the shard is ready for the engine to own.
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

  // These three are set by `start`.
  const TopicSource* source_ = nullptr;
  std::unique_ptr<ShardsTopic> shards_topic_;
  std::unique_ptr<ScenarioAgreement> scenarios_;
  CatchUp catch_up_;

  Assignment assignment_;
  Time next_claim_ = 0;
  std::optional<KeyRepair> repair_;               // Set while any shard is in kRepairing.
  std::optional<DeadLetterWriter> dead_letters_;  // Set while this instance owns shard 0.
  Offsets reported_input_;
  std::optional<Time> last_report_;  // Nullopt if a report is due at once.
};

}  // namespace freshet
