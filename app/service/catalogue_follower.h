#pragma once

#include <functional>
#include <optional>

#include "app/service/catalogue.h"

namespace freshet {

// Keeps a running service in step with its catalogue file. The file is read on another thread and applied a few rows at
// a time, so neither queries nor the stream wait for it. For the engine's thread.
class CatalogueFollower {
 public:
  // Begins to read the file unless that is under way, and gives nothing until it has been read. It throws what the
  // reading threw.
  using ReadRows = std::function<std::optional<CatalogueLoad>()>;

  // `read_again` is null without a file. The instances of a cluster must agree, so they take no changed file.
  CatalogueFollower(Engine& engine, Pipeline& pipeline, ReadRows read_again, bool in_cluster)
      : engine_(engine), pipeline_(pipeline), read_again_(std::move(read_again)), in_cluster_(in_cluster) {}

  // Applies the file that the service starts with, at once. Throws UsageError.
  void start(std::vector<Event> rows, bool allow_discard);
  void ask_to_read_again() { is_asked_ = read_again_ != nullptr; }
  // Returns whether it changed the engine. A file that is refused is logged, and the catalogue stays as it was.
  bool step(bool has_caught_up);
  // Whether a file that was asked for is still on its way.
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
