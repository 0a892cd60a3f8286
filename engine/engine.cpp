#include "engine/engine.h"

#include "engine/driver/manifest.h"
#include "engine/driver/retraining.h"
#include "engine/driver/rule_check.h"
#include "engine/migrations/migrations.h"
#include "engine/publishing/publisher.h"

namespace freshet {
namespace {

OpeningPlan open_store(const EngineSettings& settings, Store& store, const EngineOptions& options) {
  const Scenarios checked(settings);
  OpeningPlan plan = plan_opening(settings, store, options);
  migrate_tables(store, plan.stored_format, options.notice);
  return plan;
}

}  // namespace

// Passes each round from the learner to the publisher. It is also the only class that frees the ids of deleted users
// and items for reuse, since that involves both.
class Engine::Driver {
 public:
  Driver(EngineSettings chosen, Store& store, Workers& workers, const EngineOptions& options, const OpeningPlan& plan)
      : settings(std::move(chosen)),
        tables(store),
        gatekeeper(tables),
        manifest(plan.manifest),
        had_sequence_model(SequenceModel::is_stored(store)),
        learner(settings, manifest.seq, tables, gatekeeper, workers, plan.rebuild, options.progress),
        publisher(learner.models(), learner.recommender(), tables, gatekeeper, workers),
        rule_check(learner.cells().catalog(), settings, plan.stored_scenarios),
        retraining_(learner, tables, workers, options.memory_bytes),
        manifest_record_(tables, TableTag::kManifest, [this](ByteWriter& out) { manifest.write(out); }),
        notice_(options.notice) {
    tables.set_memory(options.memory_bytes, [this] {
      return learner.resident_bytes() + publisher.resident_bytes() + retraining_.resident_bytes();
    });
    if (options.cache_bytes) tables.set_cache_budget(*options.cache_bytes);
    refuse_to_lose_training(options);
    const RoundChanges* const rebuilt = plan.rebuild ? &learner.rebuild(options.progress) : nullptr;
    follow_scenarios();
    if (rebuilt != nullptr) release_users(*rebuilt);
    train_fresh_ncf(options.progress);
    if (SequenceModel* sequence = learner.models().sequence(); sequence != nullptr && sequence->is_fresh())
      gatekeeper.run(sequence->train(1, options.progress));
    gatekeeper.trim();
    if (!plan.lists_changed) return;
    retraining_.train_if_untrained(options.progress);
    manifest.metadata.erase(kOutputTopicKey);
    publisher.republish_all();
  }

  void apply(const Batch& batch, ListSink& sink, Lists lists) {
    const Budget budget = Budget::for_round(learner.load_of(batch, lists == Lists::kLater));
    learner.read_users_ahead(batch, budget);
    publish_round(learn([&]() -> auto& { return learner.apply(batch, budget); }), budget, sink);
    if (budget.is_bulk) gatekeeper.trim();
  }

  void begin_sweep() {
    upkeep_steps_ = Budget::kUpkeepStepsOfASweep;
    publisher.begin_sweep();
  }

  bool sweep_step(ListSink& sink) {
    gatekeeper.trim();
    const bool keeps_up = upkeep_steps_ > 0 && needs_upkeep();
    if (keeps_up) {
      --upkeep_steps_;
      upkeep_step(sink, Lists::kNow);
    }
    const Budget budget = step_budget();
    const bool released = release_items(budget.released_items);
    return publisher.sweep_step(budget, sink) || keeps_up || released;
  }

  bool warm_up() {
    const Cells& cells = learner.cells();
    if (!reads_item_neighbors(settings) || cells.live_users() == 0 || step_budget().has_many_users) return false;
    gatekeeper.trim();
    Neighbors& neighbors = learner.models().item_neighbors();
    gatekeeper.run(neighbors.warm_up(cells.live_cells() / cells.live_users()));
    return !neighbors.is_warm();
  }

  void settle(ListSink& sink, Lists lists) {
    finish_learning();
    while (needs_upkeep()) upkeep_step(sink, lists);
    const Budget unlimited = Budget::unlimited(learner.load_of({}, lists == Lists::kLater));
    do {
      // An item that is released leaves the other items' lists, and some of those must then be ranked again.
      if (lists == Lists::kLater) release_items(unlimited.released_items);
      rank_neighbors(unlimited, reads_item_neighbors(settings));
      if (lists == Lists::kLater) return;
      publisher.settle(unlimited, sink);
      release_items(unlimited.released_items);
    } while (!settled());
  }

  void finish_learning() {
    if (learner.is_learning()) gatekeeper.without_readers([this] { learner.finish_learning(); });
  }

  void rank_neighbors(const Budget& unlimited, bool of_items) {
    gatekeeper.atomically([&] {
      if (of_items) gatekeeper.run(learner.models().item_neighbors().update(unlimited));
      if (Neighbors* lists = learner.models().user_neighbors()) gatekeeper.run(lists->update(unlimited));
    });
  }

  bool settled() { return publisher.waiting() == 0 && learner.cells().catalog().unused().empty() && !needs_upkeep(); }

  bool reconfigure(const EngineSettings& given) {
    EngineSettings changed = settings;
    changed.scenarios = given.scenarios;
    change_scenarios(changed, manifest);
    tables.finish_checkpoint();
    bool any_dropped = false;
    gatekeeper.atomically([&] {
      settings.scenarios = given.scenarios;
      settings.experiment_starts = given.experiment_starts;
      learner.models().reconfigure();
      any_dropped = follow_scenarios();
    });
    return any_dropped;
  }

  EngineSettings settings;
  Tables tables;
  Gatekeeper gatekeeper;
  Manifest manifest;
  const bool had_sequence_model;
  Learner learner;
  Publisher publisher;
  const RuleCheck rule_check;

 private:
  bool follow_scenarios() {
    const bool any_dropped = publisher.follow_scenarios();
    if (any_dropped) manifest.metadata.erase(kOutputTopicKey);
    learner.keep_changed_items(publisher.needs_changed_items());
    return any_dropped;
  }

  // Runs the first half of a round, which readers see whole or not at all.
  const RoundChanges& learn(const auto& work) {
    const RoundChanges* changes = nullptr;
    gatekeeper.without_readers([&] {
      gatekeeper.atomically([&] { changes = &work(); });
      gatekeeper.trim();
    });
    return *changes;
  }

  // Runs the second half of a round, during which readers may go on.
  void publish_round(const RoundChanges& changes, const Budget& budget, ListSink& sink) {
    publisher.publish_changes(changes, budget, sink);
    release_users(changes);
    release_items(budget.released_items);
    publisher.publish_share(budget, sink);
  }

  // Users are released at once, with no budget, since an erased user's name must not outlast the round.
  void release_users(const RoundChanges& changes) {
    if (changes.users_without_cells.empty()) return;
    gatekeeper.without_readers([&] {
      for (const UserId user : changes.users_without_cells) {
        publisher.forget_user(user);
        for (Model* model : learner.models().all()) model->forget_user(user);
        learner.cells().release_if_empty(user);
        gatekeeper.trim_now_and_then();
      }
    });
  }

  // Returns whether it released any.
  bool release_items(std::size_t most) {
    const std::set<ItemId>& unused = learner.cells().catalog().unused();
    if (unused.empty()) return false;
    std::size_t released = 0;
    gatekeeper.without_readers([&] {
      for (auto next = unused.begin(); next != unused.end() && released < most;) {
        const ItemId item = *next++;
        if (!publisher.try_to_forget_item(item)) continue;
        for (Model* model : learner.models().all()) model->forget_item(item);
        learner.cells().release_item(item);
        ++released;
        gatekeeper.trim_now_and_then();
      }
    });
    return released > 0;
  }

  Budget step_budget() const { return Budget::for_sweep_step(learner.load_of()); }

  bool needs_upkeep() { return !learner.cells().is_tidy() || retraining_.is_due(); }

  void upkeep_step(ListSink& sink, Lists lists) {
    if (!learner.cells().is_tidy()) {
      const RoundChanges& changes = learn([this]() -> auto& { return learner.tidy(step_budget()); });
      return publish_round(changes, Budget::for_round(learner.load_of({}, lists == Lists::kLater)), sink);
    }
    bool retrained = false;
    if (!retraining_.step()) gatekeeper.atomically([&] { retrained = retraining_.adopt_result(); });
    gatekeeper.trim();
    if (!retrained) return;
    publisher.republish_recommendations_and_trending();
    if (notice_) notice_("much of the input came out of order, so the blend was trained again in the order of time");
  }

  void refuse_to_lose_training(const EngineOptions& options) {
    const Ncf* ncf = learner.models().ncf();
    const SequenceModel* sequence = learner.models().sequence();
    const bool loses_one =
        ncf == nullptr || ncf->is_fresh() || (had_sequence_model && (sequence == nullptr || sequence->is_fresh()));
    if (loses_one && manifest.metadata.erase(kTrainedKey) > 0 && !options.allow_discard) {
      throw UsageError(
          "these settings would discard a model that `train` made. Give the settings that it was trained with, "
          "or confirm with --allow-discard");
    }
  }

  void train_fresh_ncf(const ReportProgress& progress) {
    Ncf* ncf = learner.models().ncf();
    if (ncf == nullptr || !ncf->is_fresh() || learner.cells().live_cells() == 0) return;
    if (notice_) notice_("the state has no NCF model of this shape; training a new one on the stored cells");
    const ReportEpoch report_epoch = [&](const EpochReport& report) {
      if (progress) progress("training NCF", report.users_done, report.users);
    };
    gatekeeper.run(ncf->train(1, report_epoch));
  }

  Retraining retraining_;
  SingleRecord manifest_record_;
  std::function<void(const std::string&)> notice_;
  std::size_t upkeep_steps_ = 0;
};

Engine::Engine(const EngineSettings& settings, Store& store, Workers& workers, const EngineOptions& options)
    : driver_(std::make_unique<Driver>(settings, store, workers, options, open_store(settings, store, options))) {}

Engine::~Engine() = default;

std::optional<SettingValues> Engine::stored_settings(const Store& store) {
  const std::optional<Manifest> manifest = Manifest::read(store);
  return manifest ? std::optional(manifest->settings) : std::nullopt;
}

void Engine::apply(const Batch& batch, ListSink& sink, Lists lists) {
  driver_->gatekeeper.guarded([&] { driver_->apply(batch, sink, lists); });
}

void Engine::begin_sweep() {
  driver_->gatekeeper.guarded([&] { driver_->begin_sweep(); });
}

bool Engine::sweep_step(ListSink& sink) {
  return driver_->gatekeeper.guarded([&] { return driver_->sweep_step(sink); });
}

// This needs no lock, since readers never use these indexes.
void Engine::complete_indexes() {
  Models& models = driver_->learner.models();
  models.item_neighbors().complete_reverse_index();
  if (Neighbors* lists = models.user_neighbors()) lists->complete_reverse_index();
}

bool Engine::warm_up() {
  return driver_->gatekeeper.guarded([&] { return driver_->warm_up(); });
}

bool Engine::settled() const { return driver_->settled(); }

void Engine::settle(ListSink& sink, Lists lists) {
  driver_->gatekeeper.guarded([&] { driver_->settle(sink, lists); });
}

bool Engine::reconfigure(const EngineSettings& settings) { return driver_->reconfigure(settings); }

void Engine::check_rules(const SettingValues& scenarios) const { driver_->rule_check.check(scenarios); }

void Engine::set_wall_clock(Time now) { driver_->learner.models().set_wall_clock(now); }

void Engine::republish_all() {
  driver_->gatekeeper.guarded([&] { driver_->publisher.republish_all(); });
}

void Engine::republish(std::span<const ListKey> keys, ListSink& sink) {
  driver_->gatekeeper.guarded([&] { driver_->publisher.republish(keys, sink); });
}

void Engine::own(const Ownership& ownership) {
  driver_->gatekeeper.guarded([&] { driver_->publisher.own(ownership); });
}

void Engine::begin_checkpoint() {
  driver_->finish_learning();
  driver_->tables.begin_checkpoint();
}

// Checkpoints change nothing that readers see, so these calls take no lock.
bool Engine::checkpoint_step() { return driver_->tables.checkpoint_step(); }
bool Engine::is_checkpointing() const { return driver_->tables.is_checkpointing(); }
void Engine::finish_checkpoint() { driver_->tables.finish_checkpoint(); }

CheckpointMetadata& Engine::metadata() { return driver_->manifest.metadata; }

std::optional<std::uint64_t> Engine::unpurged_erasures() const {
  const std::uint64_t erasures = driver_->learner.cells().erasures();
  return erasures > driver_->manifest.purged_erasures ? std::optional(erasures) : std::nullopt;
}

void Engine::erasures_purged(std::uint64_t erasures) { driver_->manifest.purged_erasures = erasures; }

Reader Engine::reader(ReadWriteLock::Stay stay) const {
  return {driver_->gatekeeper.admit_reader(stay), driver_->learner.models().view(), driver_->learner.recommender()};
}

void Engine::train_ncf(std::size_t pretraining, std::size_t epochs, const ReportEpoch& report_pretraining,
                       const ReportEpoch& report) {
  Ncf* ncf = driver_->learner.models().ncf();
  if (ncf == nullptr) throw UsageError("ncf.model is off in this state. Add --set ncf.model=mf to train one");
  // Asking for the steps checks the settings, before anything has changed.
  Steps halves_apart = pretraining > 0 ? ncf->pretrain(pretraining, report_pretraining) : Steps();
  Gatekeeper& gatekeeper = driver_->gatekeeper;
  gatekeeper.atomically([&] {
    gatekeeper.run(std::move(halves_apart));
    gatekeeper.run(ncf->train(epochs, report));
    if (SequenceModel* sequence = driver_->learner.models().sequence()) gatekeeper.run(sequence->train(epochs, {}));
  });
}

void Engine::refresh_neighbors() { driver_->rank_neighbors(Budget::unlimited({}), /*of_items=*/true); }

std::vector<std::string> Engine::verify(const ReportProgress& progress) {
  std::vector<std::string> differences;
  driver_->finish_learning();
  refresh_neighbors();
  driver_->gatekeeper.atomically([&] {
    driver_->learner.cells().verify(differences);
    for (Model* model : driver_->learner.models().all()) model->verify(differences, progress);
  });
  return differences;
}

EngineStats Engine::stats() const {
  const Cells& cells = driver_->learner.cells();
  const Publisher& publisher = driver_->publisher;
  return {.seq = driver_->manifest.seq,
          .users = cells.live_users(),
          .items = cells.catalog().live_items(),
          .cells = cells.live_cells(),
          .newest_time = cells.clock().newest(),
          .waiting_lists = publisher.waiting() + cells.catalog().unused().size(),
          .choices = publisher.choices(),
          .hits = publisher.hits(),
          .resident_bytes = driver_->tables.last_measured().resident,
          .cached_bytes = driver_->tables.last_measured().cached,
          .too_old = cells.too_old(),
          .just_erased = cells.just_erased(),
          .too_late_to_report = cells.too_late_to_report(),
          .currencies_without_rate = cells.currencies_without_rate()};
}

const EngineSettings& Engine::settings() const { return driver_->settings; }

}  // namespace freshet
