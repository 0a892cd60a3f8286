#include "app/service/service_loop.h"

#include <fmt/format.h>

#include "app/messages/dropped_events.h"
#include "app/service/catalogue.h"
#include "app/service/output_owner.h"
#include "app/service/reading_rules.h"
#include "app/service/user_attributes.h"
#include "connectors/common/log.h"
#include "engine/base/check.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

constexpr Time kIdleStep = 100 * kMillisecond;
// A round has a fixed cost, both here and at the broker. Spacing rounds lets events that arrive together share it.
constexpr Time kRoundSpacing = 4 * kMillisecond;
constexpr Time kTidyingSpacing = 500 * kMillisecond, kOutputStallTimeout = 5 * kSecond;
// Gives the lease time to settle which of two instances stays, before either overwrites the other's records again.
constexpr Time kRepairSpacing = 2 * kSecond;
constexpr int kIntrusionsToStop = 4;

std::map<std::string, Scenario::For> published_scenarios(const Engine& engine) {
  std::map<std::string, Scenario::For> published;
  const Reader reader = engine.reader();
  for (const auto& [name, scenario] : reader.scenarios().all()) {
    if (scenario.publish) published[name] = scenario.is_for();
  }
  return published;
}

}  // namespace

ServiceLoop::ServiceLoop(const ServiceParts& parts, Broker& broker, const Clock& clock, ServiceOptions options,
                         Membership* member)
    : engine_(parts.engine),
      settings_(parts.settings),
      broker_(broker),
      clock_(clock),
      until_end_(options.until_end),
      reloaded_scenarios_(std::move(options.reloaded_scenarios)),
      member_(member),
      source_(broker, clock, find_input_start(broker, settings_.kafka.followed(), engine_.metadata(), options.input),
              settings_),
      sink_(broker, settings_.kafka.output, engine_.metadata(), options.republish),
      pipeline_(source_, engine_, sink_, parts.workers, settings_.max_batch_records),
      catalogue_(engine_, pipeline_, std::move(options.read_items_again), member != nullptr),
      checkpointer_(engine_, parts.store, settings_, clock, [this] { begin_checkpoint(); }),
      sweeper_(engine_, pipeline_, clock, until_end_),
      last_output_flow_(clock.steady()) {
  refuse_foreign_output(broker, settings_.kafka, engine_.metadata(), options.accept_overwrite);
  if (member_ != nullptr) sink_.stop_tracking_offsets();
  if (engine_.stats().seq == 0 && sink_.needs_refill()) {
    engine_.republish_all();
    sink_.refill_begun();
  }
  engine_.set_wall_clock(clock.wall());
  log_catalogue_match(options.items, engine_);
  catalogue_.start(std::move(options.items), options.allow_discard);
  apply_user_attributes(options.users, engine_, pipeline_);
  options.users = {};
  engine_.check_rules(engine_.settings().scenarios);
  note_reading_rules(settings_, engine_);
  if (member_ != nullptr) member_->start(source_);
  // Store the effect of these flags at once, so that they need not be given again after a crash.
  const InputOverrides& input = options.input;
  if (options.republish || input.rewind || !input.accept_gap.empty() || !input.accept_new_input.empty())
    checkpointer_.take_at_once(clock.steady());
  engine_.complete_indexes();
  note_change(clock.steady());
  phase_.move_to(ServiceStatus::kRunning);
}

Time ServiceLoop::step() {
  FRESHET_CHECK(!finished());
  const Time now = clock_.steady();
  engine_.set_wall_clock(clock_.wall());
  sink_.poll();
  if (broker_.unacknowledged() == 0) last_output_flow_ = now;
  if (reloaded_scenarios_ && phase_.is(ServiceStatus::kRunning)) reload(now);
  if (now >= next_tidying_) tidy_up(now);
  if (source_.failure() || (until_end_ && at_end())) stop();
  return phase_.is(ServiceStatus::kRunning) ? step_running(now) : step_stopping(now);
}

void ServiceLoop::stop() {
  if (phase_.is(ServiceStatus::kRunning)) phase_.move_to(ServiceStatus::kStopping);
}

Time ServiceLoop::step_stopping(Time now) {
  if (broker_.unacknowledged() > 0) return kIdleStep;
  checkpointer_.take_at_once(now);
  commit_offsets();
  report_dropped(now);
  if (source_.failure()) std::rethrow_exception(source_.failure());
  phase_.move_to(ServiceStatus::kStopped);
  return 0;
}

Time ServiceLoop::step_running(Time now) {
  if (checkpointer_.is_due(now)) {
    // Waiting here instead of in the sink leaves the engine free for queries while Kafka is unreachable.
    if (broker_.unacknowledged() > 0) return kIdleStep;
    checkpointer_.begin(now);
    return 0;
  }
  if (broker_.congested()) return checkpointer_.step(0, source_.has_backlog()) ? 0 : kIdleStep;
  last_output_flow_ = now;

  const bool spacing = now < next_round_;
  bool busy = member_ != nullptr && member_->step(pipeline_, now);
  const std::uint64_t records = spacing ? 0 : run_round(now);
  busy = checkpointer_.step(records, source_.has_backlog()) || records > 0 || busy;
  busy = follow_catalogue(now) || busy;
  if (sweeper_.sweep(now, pressure())) {
    checkpointer_.note_change();
    busy = true;
  }
  busy = repair_output(now) || busy;
  busy = busy || sweeper_.warm_up(now);
  if (sink_.has_retiring()) {
    busy = sink_.retire_some(pipeline_) || busy;
    checkpointer_.note_change();
  }
  if (busy) return 0;
  if (until_end_ && at_end()) return 0;
  Time wait = spacing                                                  ? next_round_ - now
              : source_.expects_schema() || checkpointer_.is_writing() ? kRoundSpacing
                                                                       : kIdleStep;
  if (const std::optional<Time> next = sweeper_.next_step()) wait = std::min(wait, *next - now);
  return wait;
}

std::uint64_t ServiceLoop::run_round(Time now) {
  const std::uint64_t records = pipeline_.round();
  if (source_.take_moved()) checkpointer_.note_change();
  if (records == 0) return 0;
  sink_.poll();
  source_.note_delay(delay_);
  note_change(now);
  const bool is_full = records >= settings_.max_batch_records;
  if (!is_full) next_round_ = now + kRoundSpacing;
  sweeper_.note_round(now, is_full, clock_.steady() - now > kRoundSpacing);
  return records;
}

bool ServiceLoop::follow_catalogue(Time now) {
  if (!catalogue_.step(source_.caught_up())) return false;
  note_change(now);
  return true;
}

InputPressure ServiceLoop::pressure() const {
  if (until_end_ && source_.drained()) return InputPressure::kFinishing;
  return source_.caught_up() && !source_.has_backlog() ? InputPressure::kLive : InputPressure::kBehind;
}

// Repairs wait until the input is caught up. Until then the state is older than the output topic, and would bring back
// lists that have since been changed or erased.
bool ServiceLoop::repair_output(Time now) {
  if (!source_.caught_up()) return false;
  if (sink_.needs_refill()) {
    log_info("publishing every list to " + settings_.kafka.output);
    engine_.republish_all();
    sink_.refill_begun();
    note_change(now);
    return true;
  }
  if (!sink_.has_unverified() || (!sink_.repairing() && now < next_repair_)) return false;
  const TopicSink::Repaired repaired = sink_.repair(pipeline_);
  checkpointer_.note_change();
  next_repair_ = now + kRepairSpacing;
  if (repaired.found_intruder) note_intruder(now);
  return repaired.more_have_arrived;
}

void ServiceLoop::note_intruder(Time now) {
  intrusions_ = now - last_intrusion_ < 5 * kRepairSpacing ? intrusions_ + 1 : 1;
  last_intrusion_ = now;
  const std::string cause = "another process has written lists to " + settings_.kafka.output;
  if (intrusions_ == kIntrusionsToStop)
    throw FatalError(cause + ", and keeps on. Stop it, or give this one its own kafka.output");
  log_warning(cause + "; correcting them");
}

void ServiceLoop::reload(Time now) {
  try {
    if (std::optional<SettingValues> asked = reloaded_scenarios_()) {
      reloading_scenarios_ = std::move(asked);
      catalogue_.ask_to_read_again();
    }
  } catch (const UsageError& error) {
    log_error(fmt::format("the scenarios stay as they were: {}", error.what()));
    catalogue_.ask_to_read_again();
  }
  if (catalogue_.is_reloading()) return;
  try {
    const std::optional<SettingValues> scenarios = std::exchange(reloading_scenarios_, std::nullopt);
    if (!scenarios) return;
    engine_.check_rules(*scenarios);
    member_ != nullptr ? member_->reconfigure(*scenarios) : reconfigure(*scenarios);
  } catch (const UsageError& error) {
    return log_error(fmt::format("the scenarios stay as they were: {}", error.what()));
  }
  log_info("reloaded the scenarios");
  note_change(now);
  checkpointer_.make_due(now);
}

void ServiceLoop::reconfigure(const SettingValues& scenarios) {
  const std::map<std::string, Scenario::For> before = published_scenarios(engine_);
  if (!engine_.reconfigure({.scenarios = scenarios})) return;
  const std::map<std::string, Scenario::For> after = published_scenarios(engine_);
  std::set<std::string> dropped;
  for (const auto& [name, subject] : before) {
    if (!after.contains(name) || after.at(name) != subject) dropped.insert(name);
  }
  sink_.retire(dropped);
}

// Logs warnings about the scenarios' rules: once after catching up, and again after each change, which in a cluster may
// come from another instance.
void ServiceLoop::review_scenarios(Time now) {
  if (!source_.caught_up() || reviewed_scenarios_ == engine_.settings().scenarios) return;
  if (!reviewed_scenarios_) log_undescribed_items(engine_);
  if (std::exchange(reviewed_scenarios_, engine_.settings().scenarios)) note_change(now);
  for (const std::string& warning : engine_.reader().rule_warnings()) log_warning(warning);
}

void ServiceLoop::note_change(Time now) {
  checkpointer_.note_change();
  sweeper_.note_change(now);
}

void ServiceLoop::begin_checkpoint() {
  if (source_.take_divergence()) note_divergence(engine_);
  pipeline_.begin_checkpoint([this](CheckpointMetadata& metadata) {
    source_.progress().save(metadata);
    sink_.save_progress(metadata);
    if (member_ != nullptr) member_->save_progress(metadata);
  });
}

void ServiceLoop::report_dropped(Time now) {
  const EngineStats stats = engine_.stats();
  if (!warn_of_dropped_events(stats, std::exchange(dropped_reported_, stats), settings_.engine.window)) return;
  next_dropped_report_ = now + kMinute;
}

void ServiceLoop::tidy_up(Time now) {
  next_tidying_ = now + kTidyingSpacing;
  source_.follow_added_partitions();
  commit_offsets();
  checkpointer_.watch_erasures(now);
  review_scenarios(now);
  if (now >= next_dropped_report_) report_dropped(now);
}

void ServiceLoop::commit_offsets() { broker_.commit_offsets(source_.progress().next_offsets()); }

// All output must be acknowledged, because an acknowledgement's offset may reveal another writer's records.
bool ServiceLoop::at_end() const {
  return source_.drained() && broker_.unacknowledged() == 0 && !sink_.needs_refill() && !sink_.has_unverified() &&
         !sink_.has_retiring() && !sweeper_.is_sweeping() && engine_.settled() && catalogue_.is_settled() &&
         (member_ == nullptr || member_->settled());
}

ServiceStatus ServiceLoop::status() const {
  const Time now = clock_.steady();
  const bool output_stuck = now - last_output_flow_ > kOutputStallTimeout && broker_.unacknowledged() > 0;
  return {.phase = phase_.get(),
          .waiting_for = output_stuck           ? "Kafka to acknowledge the output"
                         : !broker_.reachable() ? "Kafka, which does not answer"
                                                : source_.waiting_for(),
          .caught_up = source_.caught_up(),
          .lag = source_.lag(),
          .records = source_.records(),
          .published_lists = pipeline_.published_lists(),
          .checkpoints = checkpointer_.count(),
          .rejects = source_.rejects(),
          .delay = delay_,
          .rounds = pipeline_.round_times(),
          .engine = engine_.stats(),
          .shards = member_ != nullptr ? member_->status() : std::vector<ShardStatus>(),
          .checkpoint_age = now - checkpointer_.last(),
          .unpublished_age = sweeper_.unpublished_age(now)};
}

}  // namespace freshet
