#pragma once

#include "connectors/common/sink.h"
#include "connectors/common/source.h"
#include "engine/engine.h"

namespace freshet {

// The one loop that joins a source, the engine and a sink. `run`, `replay`, `evaluate`, `demo` and the tests all
// drive it; only the driver knows the clock. For the thread that owns the engine.
class Pipeline final : private ListSink {
 public:
  Pipeline(Source& source, Engine& engine, Sink& sink, Workers& workers, std::size_t max_batch_records)
      : source_(source), engine_(engine), sink_(sink), workers_(workers), max_batch_records_(max_batch_records) {}

  // Reads one batch, applies it and publishes. Returns the number of records read; with none, does nothing.
  std::uint64_t round();
  // As on Engine.
  void apply(const Batch& batch);
  bool sweep_step();
  void settle();
  void republish(std::span<const ListKey> keys);

  // Waits until the sink has made the output durable, and only then begins to store the state. `save_progress` is
  // called between the two, to note where the source and the sink stand.
  void begin_checkpoint(const std::function<void(CheckpointMetadata&)>& save_progress = {});

  std::uint64_t published_lists() const { return published_lists_; }

 private:
  void publish(std::span<const List> lists) override;

  Source& source_;
  Engine& engine_;
  Sink& sink_;
  Workers& workers_;
  std::size_t max_batch_records_;
  Batch batch_;
  std::vector<OutputRecord> records_;
  std::uint64_t published_lists_ = 0;
};

}  // namespace freshet
