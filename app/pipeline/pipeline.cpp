#include "app/pipeline/pipeline.h"

#include "connectors/formats/list_json.h"

namespace freshet {

std::uint64_t Pipeline::round() {
  source_.read(batch_, max_batch_records_);
  if (batch_.records == 0 && batch_.events.empty()) return 0;
  using Seconds = std::chrono::duration<double>;
  const auto start = std::chrono::steady_clock::now();
  const auto parallel_before = workers_.time_in_parallel();
  engine_.apply(batch_, *this, source_.has_backlog() ? Lists::kLater : lists_);
  const Seconds parallel = workers_.time_in_parallel() - parallel_before,
                whole = std::chrono::steady_clock::now() - start;
  round_times_.seconds += whole.count();
  round_times_.serial_seconds += (whole - parallel).count();
  return batch_.records;
}

void Pipeline::apply(const Batch& batch) { engine_.apply(batch, *this, lists_); }
bool Pipeline::sweep_step() { return engine_.sweep_step(*this); }
void Pipeline::settle() { engine_.settle(*this, lists_); }
void Pipeline::republish(std::span<const ListKey> keys) { engine_.republish(keys, *this); }

void Pipeline::begin_checkpoint(const std::function<void(CheckpointMetadata&)>& save_progress) {
  sink_.flush();
  if (save_progress) save_progress(engine_.metadata());
  engine_.begin_checkpoint();
}

void Pipeline::publish(std::span<const List> lists) {
  if (lists.empty()) return;
  if (records_.size() < lists.size()) records_.resize(lists.size());
  const bool needs_json = sink_.needs_json();
  constexpr std::size_t kListsPerTask = 32, kFewestWorthAThread = 128;
  workers_.for_each(lists.size(), kListsPerTask, needs_json ? kFewestWorthAThread : SIZE_MAX,
                    [&](std::size_t at, std::size_t) {
                      records_[at].list = &lists[at];
                      if (needs_json) encode_list(lists[at], records_[at].json);
                    });
  sink_.write(std::span(records_).first(lists.size()));
  published_lists_ += lists.size();
}

}  // namespace freshet
