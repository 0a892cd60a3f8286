#pragma once

#include "app/pipeline/round_times.h"
#include "connectors/common/sink.h"
#include "connectors/common/source.h"
#include "engine/engine.h"

namespace freshet {

// Connects a source, the engine and a sink. `run`, `replay`, `evaluate`, `demo` and the tests all use it. It has no
// clock: the caller decides when each step happens. Use it only on the engine's thread.
class Pipeline final : private ListSink {
 public:
  // With Lists::kLater it makes no lists, as in a backfill. Otherwise they wait only while the source has a backlog.
  Pipeline(Source& source, Engine& engine, Sink& sink, Workers& workers, std::size_t max_batch_records,
           Lists lists = Lists::kNow)
      : source_(source),
        engine_(engine),
        sink_(sink),
        workers_(workers),
        max_batch_records_(max_batch_records),
        lists_(lists) {}

  // Reads one batch, applies it and publishes the lists. Returns the number of records read, and does nothing if there
  // are none.
  std::uint64_t round();
  // These call the Engine methods of the same names, and send the resulting lists to the sink.
  void apply(const Batch& batch);
  bool sweep_step();
  void settle();
  void republish(std::span<const ListKey> keys);

  // Waits until the sink has made the output durable, and only then begins to store the state. `save_progress` is
  // called in between, to record the positions of the source and the sink.
  void begin_checkpoint(const std::function<void(CheckpointMetadata&)>& save_progress = {});

  std::uint64_t published_lists() const { return published_lists_; }
  const RoundTimes& round_times() const { return round_times_; }

 private:
  void publish(std::span<const List> lists) override;

  Source& source_;
  Engine& engine_;
  Sink& sink_;
  Workers& workers_;
  std::size_t max_batch_records_;
  const Lists lists_;
  RoundTimes round_times_;
  Batch batch_;
  std::vector<OutputRecord> records_;
  std::uint64_t published_lists_ = 0;
};

}  // namespace freshet
