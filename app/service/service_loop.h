#pragma once

#include "app/pipeline/pipeline.h"
#include "app/service/catalogue_follower.h"
#include "app/service/checkpointer.h"
#include "app/service/membership.h"
#include "app/service/state_machine.h"
#include "app/service/sweeper.h"
#include "app/service/topic_sink.h"
#include "app/service/topic_source.h"
#include "app/settings/settings.h"

namespace freshet {

// These come from the flags of `freshet run`.
struct ServiceOptions {
  bool until_end = false;
  bool republish = false;
  bool accept_uncompacted = false;
  std::string accept_overwrite;
  InputOverrides input;
  std::vector<Event> items, users;  // Applied at the start. They do not count as input records.
  bool allow_discard = false;
  // Called for each reload of the catalogue. It is null if there is no file.
  CatalogueFollower::ReadRows read_items_again;
  // Polled at each step. It returns the scenarios if a reload was requested, and may throw UsageError.
  std::function<std::optional<SettingValues>()> reloaded_scenarios;
};

// The engine, its store, and what it runs with. All of them must outlive the service.
struct ServiceParts {
  Engine& engine;
  Store& store;
  Workers& workers;
  const Settings& settings;
};

// Schedules the service's work: rounds, sweeps, repairs of the output, checkpoints and purges. It reaches Kafka only
// through a Broker and time only through a Clock, so that both can be simulated. Use it only on the engine's thread.
// After an exception, destroy both the loop and the engine.
class ServiceLoop {
 public:
  // In a cluster, `broker` must be the member's ShardedBroker.
  ServiceLoop(const ServiceParts& parts, Broker& broker, const Clock& clock, ServiceOptions options,
              Membership* member = nullptr);

  // Does a little work, and returns how long the caller may wait before the next step if nothing arrives.
  Time step();
  // After this call, steps read no more input, and only work towards the last checkpoint.
  void stop();
  // Whether the loop has stopped and its last checkpoint is durable.
  bool finished() const { return phase_.is(ServiceStatus::kStopped); }
  // Whether the input is drained, and every resulting list is published and acknowledged.
  bool at_end() const;
  ServiceStatus status() const;

 private:
  // Each returns how long the next step can wait.
  Time step_running(Time now);
  Time step_stopping(Time now);

  InputPressure pressure() const;
  // Each returns whether it has more to do at once.
  bool follow_catalogue(Time now);
  bool repair_output(Time now);
  // Returns how many records it read.
  std::uint64_t run_round(Time now);
  void reload(Time now);
  void reconfigure(const SettingValues& scenarios);
  void review_scenarios(Time now);
  void note_change(Time now);
  void begin_checkpoint();
  void report_dropped(Time now);
  void tidy_up(Time now);
  void commit_offsets();
  void note_intruder(Time now);

  Engine& engine_;
  const Settings& settings_;
  Broker& broker_;
  const Clock& clock_;
  const bool until_end_;
  const std::function<std::optional<SettingValues>()> reloaded_scenarios_;
  Membership* const member_;
  TopicSource source_;
  TopicSink sink_;
  Pipeline pipeline_;
  CatalogueFollower catalogue_;
  Checkpointer checkpointer_;
  Sweeper sweeper_;

  StateMachine<ServiceStatus::Phase> phase_{ServiceStatus::kStarting,
                                            {{ServiceStatus::kStarting, {ServiceStatus::kRunning}},
                                             {ServiceStatus::kRunning, {ServiceStatus::kStopping}},
                                             {ServiceStatus::kStopping, {ServiceStatus::kStopped}}}};
  Time next_round_ = 0, next_repair_ = 0, next_tidying_ = 0, last_output_flow_;
  int intrusions_ = 0;
  Time last_intrusion_ = 0;
  EngineStats dropped_reported_;
  Time next_dropped_report_ = 0;
  std::optional<SettingValues> reviewed_scenarios_;
  // Reloaded scenarios wait here for the catalogue file, which may add the attributes that they name.
  std::optional<SettingValues> reloading_scenarios_;
  DelayHistogram delay_;
};

}  // namespace freshet
