#pragma once

#include "engine/base/workers.h"
#include "engine/ranking/ranker.h"

namespace freshet {

// Lets a worker train a ranker while the owner thread describes the next examples. The ranker learns the examples in
// their order, so its weights do not depend on when they are learned, or on which thread. Only the owner thread may use
// the queue, and it must call `finish` before anything reads the ranker.
class ExampleQueue {
 public:
  ExampleQueue(Ranker& ranker, Workers& workers) : ranker_(ranker), learning_(workers) {}

  // Without `in_background`, the example is learned at once.
  void add(const FeatureTable& candidates, std::size_t chosen, bool in_background);
  void finish();
  // The steps that the ranker will have taken once it has learned every example so far.
  std::uint64_t steps() const { return steps_when_done_ ? *steps_when_done_ : ranker_.steps(); }

 private:
  // The tables are kept when the examples have been learned, to reuse their memory.
  struct Examples {
    std::vector<FeatureTable> tables;
    std::vector<std::size_t> chosen;
  };

  void learn(Examples& examples);

  Ranker& ranker_;
  Examples waiting_, being_learned_;
  std::optional<std::uint64_t> steps_when_done_;  // Set while a job may be changing the ranker.
  Workers::Job learning_;  // Declared last, so that the job ends before the members that it uses are destroyed.
};

}  // namespace freshet
