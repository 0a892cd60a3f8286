#pragma once

#include <span>
#include <vector>

#include "engine/base/id_marks.h"

namespace freshet {

struct TrainingCell {
  ItemId item = 0;
  // The event's weight, or 100 for a rating. An item seen without interest has 0, and is neither positive nor negative.
  Hundredths confidence = 0;
};

// NCF's view of the live cells. Only the thread that owns the engine may use it.
class TrainingData {
 public:
  virtual ~TrainingData() = default;

  // All ids are below these counts. Some ids have no cells.
  virtual UserId user_count() const = 0;
  virtual ItemId item_count() const = 0;
  // Returns the number of the item's live cells.
  virtual std::uint32_t item_users(ItemId item) const = 0;
  // Replaces `out` with all of the user's live cells.
  virtual void cells(UserId user, std::vector<TrainingCell>& out) = 0;
  // Replaces `marks` with the items of the user's newest `most` cells, with room for ids below `size`. Returns the
  // number of cells that `add_cells` can address, up to `most`.
  virtual std::size_t mark_items(UserId user, std::size_t most, std::size_t size, IdMarks& marks) = 0;
  // Appends the user's cells at these positions, counted from the newest, which is 0.
  virtual void add_cells(UserId user, std::span<const std::uint32_t> ages, std::vector<TrainingCell>& out) = 0;
  // Hints that the cells of these few users will be read soon.
  virtual void expect(std::span<const UserId> /*users*/) const {}
};

}  // namespace freshet
