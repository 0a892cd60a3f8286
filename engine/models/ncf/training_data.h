#pragma once

#include <span>
#include <vector>

#include "engine/base/types.h"

namespace freshet {

struct TrainingCell {
  ItemId item = 0;
  // The event's weight, 100 for a rating. 0 means seen without interest: neither a positive nor a negative.
  Hundredths confidence = 0;
};

// The live cells, as NCF reads them. For the thread that owns the engine.
class TrainingData {
 public:
  virtual ~TrainingData() = default;

  // Ids lie below these; some have no cells.
  virtual UserId user_count() const = 0;
  virtual ItemId item_count() const = 0;
  // The item's live cells.
  virtual std::uint32_t item_users(ItemId item) const = 0;
  // Replaces `out` with the user's newest `most` live cells, oldest first. `most` may be SIZE_MAX. Returns how many
  // cells `add_cells` reaches.
  virtual std::size_t cells(UserId user, std::size_t most, std::vector<TrainingCell>& out) = 0;
  // Appends the user's cells of these ages; the newest is 0.
  virtual void add_cells(UserId user, std::span<const std::uint32_t> ages, std::vector<TrainingCell>& out) = 0;
  // A hint that these few users' cells are asked for soon.
  virtual void expect(std::span<const UserId> /*users*/) const {}
};

}  // namespace freshet
