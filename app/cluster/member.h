#pragma once

#include "app/cluster/catch_up.h"
#include "app/cluster/inheritance.h"
#include "app/cluster/ledger.h"
#include "app/service/topic_source.h"

namespace freshet {

// One instance's part in a cluster: it takes over the shards that Kafka deals to it, gives up the others, and trades
// models with the other instances. For the engine's thread.
//
// A shard is taken over in this order: its writer fences the former one; this instance reads all that the former owner
// committed, and the input as far as that owner had; the engine gains the shard; and the inherited keys are corrected.
class ClusterMember {
 public:
  // From here on, the engine owns nothing until a shard is taken over.
  ClusterMember(Engine& engine, const Settings& settings, ShardedBroker& broker);

  // `source` feeds the engine from now on. Throws FatalError if this instance does not fit.
  void start(const TopicSource& source);
  // Returns whether it has more to do at once.
  bool step(Pipeline& pipeline, Time now);

  // True for a moment after joining: what is read without a shard is not learned from.
  bool holds_input() const { return holds_input_; }
  // It owns what it was dealt, and nothing of its own waits.
  bool settled() const;
  void save_bookmark(Bookmarks& bookmarks) const;
  std::vector<ShardStatus> status() const;

 private:
  void check_input_holds(const Offsets& reported);
  void join_once_near(const Offsets& input, Time now);
  void open_models();
  void follow_deal(Time now);
  void give_up(Shard shard);
  void finish_takeovers(const Offsets& input, Time now);
  void take_over(const std::set<Shard>& shards, const Offsets& input);
  bool trade_models(Time now);
  bool settle_inheritance(Pipeline& pipeline, const Offsets& input);
  void report(const Offsets& input, Time now);

  Engine& engine_;
  const Settings& settings_;
  ShardedBroker& broker_;
  const std::string name_;
  const TopicSource* source_ = nullptr;
  std::optional<Ledger> ledger_;
  std::optional<TopicFollower> models_;
  CatchUp catch_up_;
  bool started_behind_ = false;

  std::uint64_t deal_number_ = 0;
  std::optional<std::set<Shard>> dealt_;
  std::set<Shard> taking_over_;
  Ownership ownership_;
  bool holds_input_ = false;
  Time hold_until_ = 0, next_claim_ = 0, next_share_ = 0;

  std::optional<InheritedKeys> inherited_keys_;
  std::optional<MissedLetters> missed_letters_;
  Offsets letters_;
  std::uint64_t letters_reported_ = 0;
  Offsets reported_input_;
  std::optional<Time> last_report_;
};

}  // namespace freshet
