#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/pipeline/pipeline.h"

namespace freshet {

// The metadata key for the checksum of the last catalogue file that was applied.
inline constexpr const char* kCatalogueKey = "catalogue";

// Returns the ids in `earlier` that `rows` lacks, or none if the rows are a partial update. Throws UsageError if so
// many are missing that the file is probably truncated, unless `allow_discard` is set.
std::vector<std::string> items_left_out(std::vector<std::string> earlier, const std::vector<Event>& rows,
                                        bool allow_discard);

std::string checksum_of_rows(std::span<const Event> rows);

// Applies a catalogue file to an engine in steps. Its rows do not count as input records.
class CatalogueLoad {
 public:
  // Any thread may construct it. Call the methods only on the engine's thread.
  explicit CatalogueLoad(std::vector<Event> rows);

  // Returns false if this file was the last one applied. Applying it again on a restart would undo later `item` events.
  bool is_new_to(Engine& engine) const;
  // Call this before the first step. It leaves the engine unchanged, and throws as `items_left_out` does.
  void plan(const Engine& engine, bool allow_discard);
  void step(Engine& engine, Pipeline& pipeline, std::size_t most_rows);
  bool is_done() const { return applied_ == rows_.size(); }
  void start_over() { applied_ = 0; }

 private:
  std::vector<Event> rows_;
  std::string checksum_;
  std::size_t applied_ = 0;
};

// Runs a whole CatalogueLoad at once.
void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline, bool allow_discard = false);

// Logs how many of the items with events are in the catalogue. That reveals ids that the two write differently.
void log_catalogue_match(const std::vector<Event>& items, const Engine& engine);
// Logs how many items with events are left out of lists because they have no description, if any are.
void log_undescribed_items(const Engine& engine);

}  // namespace freshet
