#pragma once

#include <span>
#include <string>
#include <vector>

#include "app/pipeline/pipeline.h"

namespace freshet {

// Holds the checksum of the catalogue file that was applied last.
inline constexpr const char* kCatalogueKey = "catalogue";

// The ids that an earlier whole catalogue had and these rows lack; none if the rows are only an update. Throws
// UsageError if that is so many that the file is likely cut short, unless `allow_discard` confirms it.
std::vector<std::string> items_left_out(std::vector<std::string> earlier, const std::vector<Event>& rows,
                                        bool allow_discard);

std::string checksum_of_rows(std::span<const Event> rows);

// A catalogue file on its way into an engine, in rounds of no records.
class CatalogueLoad {
 public:
  // On any thread. The other calls are for the engine's.
  explicit CatalogueLoad(std::vector<Event> rows);

  // False for the file that was applied last: a restart must not undo what events have said since.
  bool is_new_to(Engine& engine) const;
  // Before the first step. It changes nothing, and throws as `items_left_out` does.
  void plan(const Engine& engine, bool allow_discard);
  void step(Engine& engine, Pipeline& pipeline, std::size_t most_rows);
  bool is_done() const { return applied_ == rows_.size(); }
  void start_over() { applied_ = 0; }

 private:
  std::vector<Event> rows_;
  std::string checksum_;
  std::size_t applied_ = 0;
};

// All of a CatalogueLoad at once.
void apply_catalogue(std::vector<Event> items, Engine& engine, Pipeline& pipeline, bool allow_discard = false);

// Says how many of the items that have events are in the catalogue, since ids that are spelled otherwise match none.
void log_catalogue_match(const std::vector<Event>& items, const Engine& engine);
// Says how many items with events are not listed for want of a description, if any.
void log_undescribed_items(const Engine& engine);

}  // namespace freshet
