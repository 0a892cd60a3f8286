// Gaining and losing shards. member_exchange.cpp has what an instance tells the others.
#include "app/cluster/member.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "connectors/kafka/shard_group.h"
#include "connectors/kafka/shard_writer.h"
#include "engine/base/errors.h"
#include "engine/sharding/model_exchange.h"

namespace freshet {
namespace {

// After a writer is lost: time to learn whether the shard is now another's, who would be fenced in turn.
constexpr Time kPauseBeforeNewClaim = 2 * kSecond;

std::string default_instance_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", host.data(), getpid());
}

}  // namespace

ClusterMember::ClusterMember(Engine& engine, const Settings& settings, ShardedBroker& broker)
    : engine_(engine),
      settings_(settings),
      broker_(broker),
      name_(settings.cluster.instance.empty() ? default_instance_name() : settings.cluster.instance),
      ownership_{static_cast<Shard>(settings.cluster.shards), {}} {
  engine.own(ownership_);
}

void ClusterMember::start(const TopicSource& source) {
  source_ = &source;
  letters_ = next_offsets(source.bookmark());
  const std::size_t output_partitions = broker_.extents(settings_.kafka.output).size();
  ledger_.emplace(broker_, ownership_.shards, Charter::of(settings_, engine_, source.bookmark(), output_partitions));
  const Offsets reported = ledger_->furthest_input();
  started_behind_ = !reaches(letters_, reported);
  if (!started_behind_) return;
  check_input_holds(reported);
  log_info("catching up with the cluster before joining it");
}

void ClusterMember::check_input_holds(const Offsets& reported) {
  Offsets ends;
  for (const std::string& topic : settings_.kafka.inputs) {
    for (const auto& [partition, extent] : broker_.extents(topic)) ends[partition] = extent.to;
  }
  if (reaches(ends, reported)) return;
  throw FatalError(fmt::format(
      "by the topic {}, the cluster has read further than the input reaches, so the input was recreated or cut short. "
      "Stop every instance and start them with a new cluster.name",
      broker_.shards_topic()));
}

bool ClusterMember::step(Pipeline& pipeline, Time now) {
  const Offsets input = next_offsets(source_->bookmark());
  ledger_->read();
  if (broker_.group() == nullptr) join_once_near(input, now);
  if (broker_.group() == nullptr) return models_ && trade_models(now);
  follow_deal(now);
  bool busy = trade_models(now);
  finish_takeovers(input, now);
  busy = settle_inheritance(pipeline, input) || busy;
  report(input, now);
  return busy;
}

// Joining takes shards from the others, and a takeover needs both the input and the models. The models wait for the
// first lap, since they name ids that only the input makes known.
void ClusterMember::join_once_near(const Offsets& input, Time now) {
  const bool near = catch_up_.is_near(input, ledger_->furthest_input(), source_->lag(), now);
  if (!models_ && catch_up_.has_done_a_lap()) open_models();
  if (!near || (started_behind_ && !models_->saw_ends())) return;
  broker_.join_group();
  hold_until_ = now + 2 * settings_.cluster.session;
}

// While the group is being dealt to, it carries on: most shards stay, and the fence keeps the others safe.
void ClusterMember::follow_deal(Time now) {
  ShardGroup::Deal deal = broker_.group()->deal();
  if (std::exchange(deal_number_, deal.number) != deal.number) {
    dealt_ = std::move(deal.partitions);
    // A shard may have been another's meanwhile, which a report brings to light.
    last_report_.reset();
    if (dealt_ && dealt_->empty()) log_info("standing by: every shard has another owner");
  }
  std::set<Shard> held = ownership_.owned;
  held.insert(taking_over_.begin(), taking_over_.end());
  for (const Shard shard : held) {
    if (broker_.writer(shard).state() == ShardWriter::State::kLost) {
      log_warning(fmt::format("lost shard {} ({})", shard, broker_.writer(shard).cause_of_loss()));
      next_claim_ = now + kPauseBeforeNewClaim;
      give_up(shard);
    } else if (dealt_ && !dealt_->contains(shard)) {
      log_info(fmt::format("gave up shard {}", shard));
      give_up(shard);
    }
  }
  if (!dealt_ || now < next_claim_) return;
  for (const Shard shard : *dealt_) {
    if (shard < ownership_.shards && !ownership_.owned.contains(shard) && taking_over_.insert(shard).second)
      broker_.open_writer(shard);
  }
}

void ClusterMember::give_up(Shard shard) {
  broker_.close_writer(shard);
  taking_over_.erase(shard);
  if (ownership_.owned.erase(shard) > 0) engine_.own(ownership_);
  if (ownership_.owned.empty()) inherited_keys_.reset();
  if (shard != 0) return;
  broker_.write_letters(false);
  missed_letters_.reset();
}

void ClusterMember::finish_takeovers(const Offsets& input, Time now) {
  std::set<Shard> ready;
  bool needs_input = false;
  for (const Shard shard : taking_over_) {
    if (broker_.writer(shard).state() != ShardWriter::State::kWriting) continue;
    const Offsets ends = broker_.writer(shard).ends_at_start();
    const auto has_read = [&](const Offsets& positions, const std::string& topic) {
      const Partition partition{topic, static_cast<std::int32_t>(shard)};
      return positions.at(partition) >= ends.at(partition);
    };
    if (!reaches(input, ledger_->reports()[shard].input)) {
      needs_input = true;
    } else if (has_read(ledger_->positions(), broker_.shards_topic()) &&
               has_read(models_->positions(), broker_.models_topic())) {
      ready.insert(shard);
    }
  }
  if (!ready.empty()) take_over(ready, input);
  if (dealt_ && taking_over_.empty()) hold_until_ = 0;
  holds_input_ = now < hold_until_ && !needs_input;
}

void ClusterMember::take_over(const std::set<Shard>& shards, const Offsets& input) {
  // A correction under way starts again, with these shards too.
  Ownership gained = inherited_keys_ ? inherited_keys_->gained() : Ownership{ownership_.shards, {}};
  Offsets ends = inherited_keys_ ? inherited_keys_->ends() : Offsets();
  for (const Shard shard : shards) {
    for (const auto& [partition, end] : broker_.writer(shard).ends_at_start()) {
      const bool its_models = partition == Partition{broker_.models_topic(), static_cast<std::int32_t>(shard)};
      if (end > 0 && (its_models || partition.topic == settings_.kafka.output))
        ends[partition] = std::max(ends[partition], end);
    }
    taking_over_.erase(shard);
    ownership_.owned.insert(shard);
    gained.owned.insert(shard);
    log_info(fmt::format("took over shard {}", shard));
  }
  engine_.own(ownership_);
  for (const Shard shard : shards) {
    if (!ledger_->reports()[shard].has_shared_vectors) engine_.exchange().share_vectors_of(shard);
  }
  if (!ends.empty()) inherited_keys_.emplace(broker_, std::move(gained), std::move(ends));
  last_report_.reset();
  if (!shards.contains(0)) return;
  if (const Offsets& written = ledger_->reports()[0].letters; !written.empty()) letters_ = written;
  broker_.write_letters(true);
  missed_letters_.emplace(broker_, settings_, letters_, input);
}

bool ClusterMember::settle_inheritance(Pipeline& pipeline, const Offsets& input) {
  bool busy = false;
  if (inherited_keys_) {
    busy = inherited_keys_->step(pipeline, engine_);
    if (inherited_keys_->done()) inherited_keys_.reset();
  }
  if (missed_letters_) {
    busy = missed_letters_->step() || busy;
    if (missed_letters_->done()) missed_letters_.reset();
  }
  if (ownership_.owned.contains(0) && !missed_letters_ && broker_.letters_acknowledged()) {
    letters_ = input;
    if (std::exchange(letters_reported_, broker_.letters_written()) != broker_.letters_written()) last_report_.reset();
  }
  return busy;
}

bool ClusterMember::settled() const {
  const auto is_writing = [this](Shard shard) { return broker_.writer(shard).state() == ShardWriter::State::kWriting; };
  return dealt_ == ownership_.owned && broker_.group()->deal().number == deal_number_ &&
         std::ranges::all_of(ownership_.owned, is_writing) && !inherited_keys_ && !missed_letters_ &&
         !engine_.exchange().has_more_to_share() &&
         (!ownership_.owned.contains(0) || letters_reported_ == broker_.letters_written());
}

}  // namespace freshet
