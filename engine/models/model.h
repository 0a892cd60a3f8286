#pragma once

#include "engine/base/budget.h"
#include "engine/base/steps.h"
#include "engine/cells/round_changes.h"

namespace freshet {

// A statistic or a learned model that is kept up to date from the cells. A model keeps its own tables, and never reads
// another model. Only the thread that owns the engine makes the calls below. Any thread may read a model while the
// owner changes nothing.
class Model {
 public:
  virtual ~Model() = default;

  // Announces the users whose events come next, so that the model can load their records in parallel.
  virtual void load_users(const std::vector<UserId>& /*users*/, Workers& /*workers*/) {}
  // Records the changes in a delta. The cells may already include later changes.
  virtual void apply(const Delta& delta) = 0;
  // Processes the recorded changes. The cells are now exactly as of the last delta.
  virtual Steps update(const Budget& /*budget*/) { co_return; }
  // `update` may leave a background job running. This waits for any job that must finish before lists are made or the
  // next delta is applied.
  virtual void join() {}
  // Waits for a job that may outlast `join`, and makes what it learned visible. In a backlog this is not called after
  // every round, so that the job can run beside the next one.
  virtual void finish_learning() {}

  // Catches up on one user's changes before the ranker trains on that user, when a whole `update` is not due.
  virtual Steps update_user(UserId /*user*/) { return {}; }

  // Called after the round's last `update`.
  virtual void end_round(const RoundChanges& /*changes*/) {}
  // Called for a user or an item that has no cells, just before its id is reused.
  virtual void forget_user(UserId /*user*/) {}
  virtual void forget_item(ItemId /*item*/) {}

  // Compares the model with a recomputation from the cells, and appends a message for each difference.
  virtual void verify(std::vector<std::string>& differences, const ReportProgress& progress) = 0;
  // Returns the memory that the model uses outside its tables.
  virtual std::size_t resident_bytes() const { return 0; }
};

}  // namespace freshet
