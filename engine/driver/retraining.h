#pragma once

#include "engine/driver/learner.h"

namespace freshet {

// Retrains the ranker when much of the input arrived out of order, since late events give it no training examples. A
// pass replays the stored cells of a sample of users, in time order, through a second Learner in memory, and then
// adopts that learner's ranker. A pass that a restart interrupts begins again. Only the owner thread may use it.
class Retraining {
 public:
  Retraining(Learner& learner, Tables& tables, Workers& workers, std::size_t memory_bytes);
  ~Retraining();

  // Whether a pass is under way, or so many events came late that one is worth its cost.
  bool is_due() const;
  // Runs a pass for a few milliseconds, without changing the engine. Returns false once the pass is over.
  bool step();
  // Call it after a pass. Returns true if the engine's ranker was replaced.
  bool adopt_result();
  // Runs a whole pass if the ranker is untrained and there are cells to learn from.
  void train_if_untrained(const ReportProgress& progress);

  std::size_t resident_bytes() const;

 private:
  class Pass;

  bool applies() const;
  std::uint64_t late_events() const { return late_before_opening_ + learner_.cells().late() - late_at_last_pass_; }

  Learner& learner_;
  Tables& tables_;
  Workers& workers_;
  const std::size_t memory_bytes_;
  SingleRecord record_;
  std::uint64_t late_before_opening_ = 0, late_at_last_pass_ = 0;
  std::unique_ptr<Pass> pass_;
};

}  // namespace freshet
