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

// By the flags of `freshet run`.
struct ServiceOptions {
  bool until_end = false;
  bool republish = false;
  bool accept_uncompacted = false;
  std::string accept_overwrite;
  InputChoices input;
  std::vector<Event> items, users;  // Applied first, as no records.
  bool allow_discard = false;
  // For each reload. Null without a file.
  CatalogueFollower::ReadRows read_items_again;
  // Asked at each step. It gives the scenarios when they are to be loaded again, or throws UsageError.
  std::function<std::optional<SettingValues>()> reloaded_scenarios;
};

// An engine on its store, and what it runs with. All outlive the service.
struct ServiceParts {
  Engine& engine;
  Store& store;
  Workers& workers;
  const Settings& settings;
};

// What the service does and in which order: rounds, sweeps, repairs of the output, checkpoints and purges. It knows
// Kafka only as a Broker and time only as a Clock. For the engine's thread. After an exception, drop it and the engine.
class ServiceLoop {
 public:
  // In a cluster, `broker` is the member's.
  ServiceLoop(const ServiceParts& parts, Broker& broker, const Clock& clock, ServiceOptions options,
              Membership* member = nullptr);

  // Does a little work, and returns how long it can wait for the next step if nothing arrives.
  Time step();
  // From here on, steps read nothing and only work towards the last checkpoint.
  void stop();
  // The last checkpoint is durable.
  bool finished() const { return phase_.is(ServiceStatus::kStopped); }
  // The input is drained, and all that follows from it is published and acknowledged.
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
  // They wait for the catalogue file, which may bring the attributes that they name.
  std::optional<SettingValues> reloading_scenarios_;
  DelayHistogram delay_;
};

}  // namespace freshet
