#pragma once

#include <memory>

#include "engine/base/workers.h"
#include "engine/events/event.h"
#include "engine/reader.h"
#include "engine/settings/settings.h"
#include "engine/store/store.h"

namespace freshet {

struct Ownership;

struct EngineOptions {
  // The budget for everything that the engine holds in memory. It affects speed, never results.
  std::size_t memory_bytes = 1024 * kMiB;
  // A tighter limit on the caches alone, for tests.
  std::optional<std::size_t> cache_bytes;
  // Allows settings that discard stored events, such as a shorter window, or that discard a trained model.
  bool allow_discard = false;
  ReportProgress progress;
  // Receives messages for the operator, such as that a setting causes a rebuild.
  std::function<void(const std::string&)> notice;
};

// The caller's own data, stored with each checkpoint: the position in the input, and which topic holds the lists.
using CheckpointMetadata = std::map<std::string, std::string>;
// This entry names the topic that holds the lists. Whatever changes lists without publishing them there must erase it.
inline const std::string kOutputTopicKey = "output";
// This entry marks a model with extra training, which a rebuild would not repeat. Dropping it needs `allow_discard`.
inline const std::string kTrainedKey = "trained";

// When the lists that a round changes are made.
enum class Lists : std::uint8_t {
  kNow,
  kLater,  // They wait, as in a backlog or a backfill. Tombstones and availability records still go out at once.
};

// Turns events into lists. The engine reads no clock, and does no I/O except through the store. One thread, the *owner
// thread*, makes every call except `reader` and `set_wall_clock`. If a call that changes the engine throws, destroy the
// engine: the store still has its last checkpoint.
class Engine {
 public:
  // Resumes from the store's last checkpoint, and rebuilds whatever a change of the settings affects.
  Engine(const EngineSettings& settings, Store& store, Workers& workers, const EngineOptions& options = {});
  ~Engine();

  // Returns the settings of the store's last checkpoint, or nothing for a new store.
  static std::optional<SettingValues> stored_settings(const Store& store);

  // Runs one round: applies the batch, publishes the lists of its users, and does a share of the waiting work.
  void apply(const Batch& batch, ListSink& sink, Lists lists = Lists::kNow);

  // A sweep does deferred work when there is time to spare. It covers the work that was waiting when it began, in steps
  // of a few milliseconds, and rounds may run between the steps. `sweep_step` returns false once the sweep is over.
  void begin_sweep();
  bool sweep_step(ListSink& sink);
  // Builds the indexes that the first rounds would otherwise pause to build. It changes no result.
  void complete_indexes();
  // Does one step of filling the caches, for idle time after a start. It changes no result, and returns false when the
  // caches are warm.
  bool warm_up();
  // True when no work is waiting: every published neighbour list is exact, and no list contains a removed item.
  bool settled() const;
  // Does all the waiting work. With Lists::kLater the lists go on waiting, but queries get what a settled engine gives.
  void settle(ListSink& sink, Lists lists = Lists::kNow);

  // Replaces `scenarios.*` and `experiments.*` with those of these settings, and queues the affected lists for
  // publishing. Throws UsageError, with nothing changed, if they are invalid. Returns true if some scenario is no
  // longer published: kOutputTopicKey is then erased, and the caller must pass that scenario's keys to `republish`.
  bool reconfigure(const EngineSettings& settings);

  // Throws UsageError if these `scenarios.*` name an attribute that no item has, or compare the order of a number and a
  // text. Rules that the state already had are tolerated. Call it after loading the catalogue, and before
  // `reconfigure`.
  void check_rules(const SettingValues& scenarios) const;
  // Makes `now` in conditions mean this time instead of the log's event time. Any thread may call it.
  void set_wall_clock(Time now);

  // Queues every list of the published kinds to be published again.
  void republish_all();
  // Publishes these lists as they are now, with a tombstone for each that does not exist or is not to be published.
  void republish(std::span<const ListKey> keys, ListSink& sink);

  // Restricts publishing to the lists of these shards, and queues the lists of newly gained shards. Keys that a shard's
  // former owner wrote need `republish`. The ownership is not stored: an engine starts out owning everything.
  void own(const Ownership& ownership);

  // A checkpoint atomically stores the state, the waiting work and the metadata as they are when it begins. Begin one
  // only once the sink has made everything published so far durable. Any other call may come between its steps. Each
  // step takes about a millisecond, and returns false if it could do nothing.
  void begin_checkpoint();
  bool checkpoint_step();
  // True while a checkpoint is being written. Once it is false, Store::wait returns at once, or throws if that failed.
  bool is_checkpointing() const;
  // Runs all remaining steps. The checkpoint is durable once Store::wait has returned.
  void finish_checkpoint();
  void checkpoint() {
    begin_checkpoint();
    finish_checkpoint();
  }
  CheckpointMetadata& metadata();
  // Returns the count of erasures so far if the store's files may still hold an erased user. That is so from a
  // `delete_user` until `erasures_purged`, even across restarts. Read the count before a checkpoint, and pass it to
  // `erasures_purged` once that checkpoint has been purged.
  std::optional<std::uint64_t> unpurged_erasures() const;
  void erasures_purged(std::uint64_t erasures);

  // Returns a read-only view of the current state. Any thread may call it, but must make no other call on the engine
  // while it holds the Reader.
  Reader reader(ReadWriteLock::Stay stay = ReadWriteLock::Stay::kShort) const;

  // Trains NCF for more epochs over all cells, after `pretraining` epochs that train NeuMF's two halves separately. It
  // also trains the sequence model, if there is one. Throws UsageError if NCF is off or cannot be pretrained.
  void train_ncf(std::size_t pretraining, std::size_t epochs, const ReportEpoch& report_pretraining,
                 const ReportEpoch& report);
  // Ranks every stale row, which makes reading all neighbour lists cheap.
  void refresh_neighbors();
  // Recomputes the statistics from the cells, and describes each difference from the incrementally updated ones.
  std::vector<std::string> verify(const ReportProgress& progress = {});

  // This never waits for readers. The memory sizes are as of the last round or step.
  EngineStats stats() const;
  const EngineSettings& settings() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace freshet
