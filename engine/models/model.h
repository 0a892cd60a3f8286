#pragma once

#include "engine/base/budget.h"
#include "engine/cells/round_changes.h"

namespace freshet {

// Something that is kept up to date from the cells. A model reads the cells and no other model, and keeps its own
// tables. These calls are for the thread that owns the engine; any thread may read a model while that one changes
// nothing.
class Model {
 public:
  virtual ~Model() = default;

  // These users are about to act: a chance to read what it has stored of them on all workers.
  virtual void load_users(const std::vector<UserId>& /*users*/, Workers& /*workers*/) {}
  // Takes note. The cells may already be further on than the delta.
  virtual void apply(const Delta& delta) = 0;
  // Works off the notes, with the cells as of the last delta. It may trim the tables.
  virtual void update(const Budget& budget) = 0;
  // `update` may leave work running beside the other models'. This ends what lists or the next delta must not meet.
  virtual void join() {}

  // When the ranker is shown an example, the model may lack one part in this many of all interactions (see Budget),
  virtual std::size_t tolerated_lag() const { return 1; }
  // but nothing that it learns of this user.
  virtual void update_user(UserId /*user*/) {}

  // After the round's last `update`.
  virtual void end_round(const RoundChanges& /*changes*/) {}
  // For one without cells, whose number is about to be given out again.
  virtual void forget_user(UserId /*user*/) {}
  virtual void forget_item(ItemId /*item*/) {}

  // Adds to `differences` where it differs from a recomputation.
  virtual void verify(std::vector<std::string>& differences, const ReportProgress& progress) = 0;
  // Beside its tables.
  virtual std::size_t resident_bytes() const { return 0; }
};

}  // namespace freshet
