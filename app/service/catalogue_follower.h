#pragma once

#include <functional>
#include <optional>

#include "app/service/catalogue.h"

namespace freshet {

// Keeps a running service in step with its catalogue file. The file is read on another thread and applied a few rows at
// a time, so neither queries nor the stream wait for it. Use it only on the engine's thread.
class CatalogueFollower {
 public:
  // Starts reading the file unless a read is under way, and returns nullopt until that read is done. It rethrows any
  // exception from the read.
  using ReadRows = std::function<std::optional<CatalogueLoad>()>;

  // `read_again` is null if there is no file. In a cluster a changed file is refused, because all instances must agree.
  CatalogueFollower(Engine& engine, Pipeline& pipeline, ReadRows read_again, bool in_cluster)
      : engine_(engine), pipeline_(pipeline), read_again_(std::move(read_again)), in_cluster_(in_cluster) {}

  // Applies the file that the service starts with, at once. Throws UsageError.
  void start(std::vector<Event> rows, bool allow_discard);
  void ask_to_read_again() { is_asked_ = read_again_ != nullptr; }
  // Returns whether it changed the engine. A file that is refused is logged, and the catalogue stays as it was.
  bool step(bool has_caught_up);
  // Whether a requested reload is still being read or applied.
  bool is_reloading() const { return is_asked_ || is_reading_ || load_.has_value(); }
  bool is_settled() const { return !is_reloading() && !after_backlog_; }

 private:
  void take_what_was_read();

  Engine& engine_;
  Pipeline& pipeline_;
  const ReadRows read_again_;
  const bool in_cluster_;
  bool is_asked_ = false, is_reading_ = false;
  std::optional<CatalogueLoad> load_, after_backlog_;
  std::uint64_t seq_at_start_ = 0;
};

}  // namespace freshet
