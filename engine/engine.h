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
  // For everything that the engine holds. It changes speed, never results.
  std::size_t memory_bytes = 1024 * kMiB;
  // A tighter limit on the caches alone, for tests.
  std::optional<std::size_t> cache_bytes;
  // Lets the settings discard stored events, as a shorter window does, or a trained model.
  bool allow_discard = false;
  ReportProgress progress;
  // Told what the operator should know, such as that a setting causes a rebuild.
  std::function<void(const std::string&)> notice;
};

// Kept with each checkpoint for the caller: where the input stands, and which topic holds the lists.
using CheckpointMetadata = std::map<std::string, std::string>;
// Says which topic holds the lists. Whatever changes lists without publishing them there erases this entry.
inline const std::string kOutputTopicKey = "output";
// Set by extra training, which a rebuild would not repeat: dropping such a model needs `allow_discard`.
inline const std::string kTrainedKey = "trained";

// Events in, lists out. It reads no clock, and does no I/O but through the store. One thread owns it and makes every
// call but `reader`. After an exception from any call that changes it, drop it: the store still has its last
// checkpoint.
class Engine {
 public:
  // Carries on from the store's last checkpoint, and rebuilds what other settings affect.
  Engine(const EngineSettings& settings, Store& store, Workers& workers, const EngineOptions& options = {});
  ~Engine();

  // The settings of the store's last checkpoint; nothing for a new store.
  static std::optional<SettingValues> stored_settings(const Store& store);

  // One round: applies the batch, publishes the lists of its users, and does a share of the waiting work.
  void apply(const Batch& batch, ListSink& sink);

  // Waiting work, for when there is time to spare. A sweep covers the work that waited when it began, in steps of a
  // few milliseconds; rounds may come between them. `sweep_step` returns false once the sweep is over.
  void begin_sweep();
  bool sweep_step(ListSink& sink);
  // Builds what the first rounds would otherwise pause for. It changes no result.
  void complete_indexes();
  // A step of filling the caches, for spare time after a start. It changes no result, and returns false when it is
  // done.
  bool warm_up();
  // True when nothing waits: every published neighbour list is exact, and no list holds a removed item.
  bool settled() const;
  void settle(ListSink& sink);

  // Replaces `scenarios.*` and `experiments.*` with those of these settings; the published lists that this changes wait
  // their turn. Throws UsageError, with nothing changed, if they are wrong. Returns whether a scenario is published no
  // longer: its keys then need `republish`, and kOutputTopicKey is erased.
  bool reconfigure(const EngineSettings& settings);

  // Throws UsageError if these `scenarios.*` name an attribute that no item has, or order a number against text, unless
  // the state has lived with that. Call it once the catalogue is in, and before `reconfigure`.
  void check_rules(const SettingValues& scenarios) const;
  // From here on, `now` in conditions is this time, and no longer the log's. Any thread may call it.
  void set_wall_clock(Time now);

  // Makes every list of the published kinds wait to be published again.
  void republish_all();
  // Publishes these lists as they are now, with a tombstone for each that does not exist or is not to be published.
  void republish(std::span<const ListKey> keys, ListSink& sink);

  // From here on, it publishes only the lists of these shards. Those that it gains wait to be published; keys that a
  // former owner wrote need `republish`. It is not stored: an engine opens owning everything.
  void own(const Ownership& ownership);

  // A checkpoint stores the state, the waiting work and the metadata as they are at its beginning, in one atomic step.
  // Begin one only once the sink has made everything published so far durable. Any other call may come between its
  // steps, each of which takes about a millisecond and returns false if it could do nothing.
  void begin_checkpoint();
  bool checkpoint_step();
  // Until Store::wait would return at once, to tell whether the checkpoint is durable.
  bool is_checkpointing() const;
  // Makes all the steps that are left, which leaves only Store::wait to be called.
  void finish_checkpoint();
  void checkpoint() {
    begin_checkpoint();
    finish_checkpoint();
  }
  CheckpointMetadata& metadata();
  // True from a `delete_user` until `erasures_purged`, across restarts: the store's files may still hold that user.
  // The number grows with each erasure; pass on the one that was read before the checkpoint that was purged.
  std::optional<std::uint64_t> unpurged_erasures() const;
  void erasures_purged(std::uint64_t erasures);

  // The state as of now. Any thread may call it; one that holds a Reader must make no other call.
  Reader reader(ReadWriteLock::Stay stay = ReadWriteLock::Stay::kShort) const;

  // More passes of NCF over all cells, the first `pretraining` of them with NeuMF's halves apart. Throws UsageError if
  // the model cannot do that.
  void train_ncf(std::size_t pretraining, std::size_t epochs, const ReportEpoch& report_pretraining,
                 const ReportEpoch& report);
  // Ranks every stale row, which makes reading all neighbour lists cheap.
  void refresh_neighbors();
  // Recomputes from the cells, and describes each difference from what is kept up to date.
  std::vector<std::string> verify(const ReportProgress& progress = {});

  // It waits for no reader. The sizes in memory are as of the last round or step.
  EngineStats stats() const;
  const EngineSettings& settings() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace freshet
