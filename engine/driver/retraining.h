#pragma once

#include "engine/driver/learner.h"

namespace freshet {

// Teaches the blend what events that came late could not. It replays the stored cells of a sample of users, in the
// order of time, through a second Learner in memory, and takes over that one's ranker. A pass that a restart cuts short
// begins again. For the thread that owns the engine.
class Retraining {
 public:
  Retraining(Learner& learner, Tables& tables, Workers& workers, std::size_t memory_bytes);
  ~Retraining();

  // Whether so much came late that a pass is worth its cost, or one is under way.
  bool is_due() const;
  // Some milliseconds of a pass. It changes nothing in the engine, and returns false once the pass is over.
  bool step();
  // After a pass. True if the engine then has a new ranker.
  bool adopt_result();
  // A whole pass, if the ranker has learned nothing and there are cells to learn from.
  void learn_if_untaught(const ReportProgress& progress);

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
