#include "app/cluster/member.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/base/check.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// After losing a writer, wait to learn whether the shard has a new owner. Claiming it at once would fence that owner
// off.
constexpr Time kPauseBeforeNewClaim = 2 * kSecond;
// A progress report also reveals whether the writer has been fenced off, so an idle owner sends reports too.
constexpr Time kReportSpacing = kSecond, kIdleReportSpacing = 5 * kSecond;
constexpr std::size_t kTakenOverKeysPerStep = 2048;

}  // namespace

StateMachine<ClusterMember::ShardState> ClusterMember::shard_lifecycle() {
  using enum ShardState;
  return {kElsewhere,
          {{kElsewhere, {kFencing}},
           {kFencing, {kReadingProgress, kElsewhere}},
           {kReadingProgress, {kReadingInput, kElsewhere}},
           {kReadingInput, {kRepairing, kElsewhere}},
           {kRepairing, {kOwned, kElsewhere}},
           {kOwned, {kElsewhere}}}};
}

ClusterMember::ClusterMember(Engine& engine, const Settings& settings, ShardedBroker& broker, const Clock& clock,
                             std::string name)
    : engine_(engine),
      settings_(settings),
      broker_(broker),
      clock_(clock),
      name_(std::move(name)),
      shards_(broker.shards(), shard_lifecycle()),
      ownership_{broker.shards(), {}} {
  engine.own(ownership_);
}

void ClusterMember::start(const TopicSource& source) {
  state_.move_to(State::kCatchingUp);
  source_ = &source;
  const std::size_t output_partitions = broker_.extents(broker_.topics().output).size();
  shards_topic_ = std::make_unique<ShardsTopic>(
      broker_, ClusterManifest::of(settings_, engine_, source.progress(), output_partitions));
  scenarios_ = std::make_unique<ScenarioAgreement>(engine_, settings_, *shards_topic_, clock_);
  const Offsets reported = shards_topic_->furthest_input();
  if (reaches(source.progress().next_offsets(), reported)) return;
  check_input_holds(reported);
  log_info("catching up with the cluster before joining it");
}

void ClusterMember::check_input_holds(const Offsets& reported) {
  Offsets ends;
  for (const std::string& topic : settings_.kafka.followed()) {
    for (const auto& [partition, extent] : broker_.extents(topic)) ends[partition] = extent.to;
  }
  if (reaches(ends, reported)) return;
  throw FatalError(fmt::format(
      "by the topic {}, the cluster has read further than the input reaches, so the input was recreated or cut short. "
      "Stop every instance and start them with a new cluster.name",
      broker_.topics().shards));
}

bool ClusterMember::step(Pipeline& pipeline, Time now) {
  FRESHET_CHECK(!state_.is(State::kNew));
  const Offsets input = source_->progress().next_offsets();
  shards_topic_->read();
  if (scenarios_->follow()) take_over_anew();
  if (state_.is(State::kCatchingUp)) {
    if (!catch_up_.is_near(input, shards_topic_->furthest_input(), source_->lag(), now)) return false;
    state_.move_to(State::kJoined);
    broker_.join_group();
  }

  follow_assignment(now);
  broker_.set_backlog(source_->has_backlog());
  advance_takeovers(input);
  bool busy = repair(pipeline);
  busy = (dead_letters_ && dead_letters_->step(input, clock_.wall())) || busy;
  report_progress(input, now);
  FRESHET_CHECK(is_consistent());
  return busy;
}

void ClusterMember::reconfigure(const SettingValues& scenarios) {
  if (scenarios_->propose(scenarios)) take_over_anew();
}

// The instance keeps publishing during a rebalance: most shards do not move, and fencing protects those that do.
void ClusterMember::follow_assignment(Time now) {
  if (Assignment latest = broker_.assignment(); latest.generation != assignment_.generation) {
    assignment_ = std::move(latest);
    // Another instance may have owned a shard in between. Sending a report now reveals that.
    last_report_.reset();
    if (assignment_.shards && assignment_.shards->empty()) log_info("standing by: every shard has another owner");
  }
  const std::optional<std::set<Shard>>& assigned = assignment_.shards;
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    if (shards_[shard].is(ShardState::kElsewhere)) continue;
    if (broker_.writer(shard).state() == ShardWriter::State::kLost) {
      log_warning(fmt::format("lost shard {} ({})", shard, broker_.writer(shard).cause_of_loss()));
      next_claim_ = now + kPauseBeforeNewClaim;
      give_up(shard);
    } else if (assigned && !assigned->contains(shard)) {
      log_info(fmt::format("gave up shard {}", shard));
      give_up(shard);
    }
  }
  if (!assigned || now < next_claim_) return;
  for (const Shard shard : *assigned) {
    if (shard >= shards_.size() || !shards_[shard].is(ShardState::kElsewhere)) continue;
    shards_[shard].move_to(ShardState::kFencing);
    broker_.open_writer(shard);
  }
}

void ClusterMember::give_up(Shard shard) {
  shards_[shard].move_to(ShardState::kElsewhere);
  broker_.close_writer(shard);
  if (ownership_.owned.erase(shard) > 0) engine_.own(ownership_);
  if (shards_in(ShardState::kRepairing) == 0) repair_.reset();
  if (shard == 0) dead_letters_.reset();
}

// Gives up all shards so that they are taken over again. The keys of a dropped scenario need tombstones, and only a
// takeover learns how far a shard's keys reach in the output topic.
void ClusterMember::take_over_anew() {
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    if (!shards_[shard].is(ShardState::kElsewhere)) give_up(shard);
  }
}

void ClusterMember::advance_takeovers(const Offsets& input) {
  std::set<Shard> ready;
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    if (advance_takeover(shard, input)) ready.insert(shard);
  }
  if (!ready.empty()) take_over(ready, input);
}

bool ClusterMember::advance_takeover(Shard shard, const Offsets& input) {
  using enum ShardState;
  StateMachine<ShardState>& state = shards_[shard];
  const Partition reports{broker_.topics().shards, static_cast<std::int32_t>(shard)};
  if (state.is(kFencing) && broker_.writer(shard).state() == ShardWriter::State::kWriting)
    state.move_to(kReadingProgress);
  if (state.is(kReadingProgress) &&
      shards_topic_->positions().at(reports) >= broker_.writer(shard).ends_at_start().at(reports))
    state.move_to(kReadingInput);
  return state.is(kReadingInput) && reaches(input, shards_topic_->progress_of(shard).input);
}

void ClusterMember::take_over(const std::set<Shard>& shards, const Offsets& input) {
  for (const Shard shard : shards) {
    shards_[shard].move_to(ShardState::kRepairing);
    ownership_.owned.insert(shard);
    log_info(fmt::format("took over shard {}", shard));
  }
  engine_.own(ownership_);
  restart_repair();
  last_report_.reset();
  if (!shards.contains(0)) return;
  const Offsets& reported = shards_topic_->progress_of(0).dead_letters;
  dead_letters_.emplace(broker_, settings_, reported.empty() ? shards_topic_->manifest().input_start : reported, input);
}

// The keys of all shards are mixed in the output topic, so one pass over it serves every shard under repair.
void ClusterMember::restart_repair() {
  OffsetRanges ranges;
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    if (!shards_[shard].is(ShardState::kRepairing)) continue;
    for (const auto& [partition, end] : broker_.writer(shard).ends_at_start()) {
      if (end == 0 || partition.topic != broker_.topics().output) continue;
      OffsetRange& range = ranges.try_emplace(partition, OffsetRange{0, 0}).first->second;
      range.to = std::max(range.to, end);
    }
  }
  repair_.reset();
  if (ranges.empty()) return;
  repair_.emplace(broker_,
                  KeyRepair::Scope{.ranges = std::move(ranges),
                                   .transactional = true,
                                   .selects = [this](const TopicRecord& record) { return needs_repair(record); }});
}

// A tombstone needs no repair, because the engine publishes every list of a shard that it gains.
bool ClusterMember::needs_repair(const TopicRecord& record) const {
  if (!record.content.value) return false;
  const std::optional<ListKey> list = list_key_of(record.content.key.value_or(""));
  return list && shards_[broker_.shard_of(list->kind, list->id)].is(ShardState::kRepairing);
}

bool ClusterMember::repair(Pipeline& pipeline) {
  if (repair_) {
    const bool busy = repair_->step(pipeline, kTakenOverKeysPerStep).more_have_arrived;
    if (!repair_->done()) return busy;
    repair_.reset();
  }
  for (StateMachine<ShardState>& state : shards_) {
    if (state.is(ShardState::kRepairing)) state.move_to(ShardState::kOwned);
  }
  return false;
}

void ClusterMember::report_progress(const Offsets& input, Time now) {
  if (dead_letters_ && dead_letters_->take_new_letters()) last_report_.reset();
  if (last_report_ && now - *last_report_ < (input == reported_input_ ? kIdleReportSpacing : kReportSpacing)) return;
  last_report_ = now;
  reported_input_ = input;
  for (const Shard shard : ownership_.owned) {
    shards_topic_->write(shard, {.owner = name_,
                                 .input = input,
                                 .dead_letters = shard == 0 && dead_letters_ ? dead_letters_->written() : Offsets()});
  }
}

bool ClusterMember::settled() const {
  const auto is_done = [this](Shard shard) {
    return shards_[shard].is(ShardState::kOwned) && broker_.writer(shard).state() == ShardWriter::State::kWriting;
  };
  return state_.is(State::kJoined) && assignment_.shards == ownership_.owned &&
         broker_.assignment().generation == assignment_.generation && std::ranges::all_of(ownership_.owned, is_done) &&
         (!dead_letters_ || dead_letters_->settled());
}

void ClusterMember::save_progress(CheckpointMetadata& metadata) const {
  shards_topic_->manifest().save(metadata, engine_.stats().seq);
}

std::vector<ShardStatus> ClusterMember::status() const {
  std::vector<ShardStatus> shards;
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    const ShardProgress& last = shards_topic_->progress_of(shard);
    const bool here = ownership_.owned.contains(shard);
    const bool elsewhere = last.owner != name_ && clock_.wall() - last.time < 3 * kIdleReportSpacing;
    shards.push_back({here ? name_ : elsewhere ? last.owner : "", here});
  }
  return shards;
}

std::size_t ClusterMember::shards_in(ShardState state) const {
  return std::ranges::count(shards_, state, &StateMachine<ShardState>::get);
}

bool ClusterMember::is_consistent() const {
  for (Shard shard = 0; shard < shards_.size(); ++shard) {
    const bool owned = shards_[shard].is(ShardState::kRepairing) || shards_[shard].is(ShardState::kOwned);
    if (owned != ownership_.owned.contains(shard)) return false;
    if (owned && broker_.writer(shard).state() == ShardWriter::State::kFencing) return false;
  }
  return repair_.has_value() == (shards_in(ShardState::kRepairing) > 0) &&
         dead_letters_.has_value() == ownership_.owned.contains(0);
}

}  // namespace freshet
