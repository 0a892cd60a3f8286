#include "engine/ranking/example_queue.h"

namespace freshet {
namespace {

// Fewer examples are not worth waking a worker for. The upper limit bounds the queue's memory to a few megabytes.
constexpr std::size_t kFewestQueuedExamples = 16, kMostQueuedExamples = 128;

}  // namespace

void ExampleQueue::add(const FeatureTable& candidates, std::size_t chosen, bool in_background) {
  if (!in_background) {
    finish();
    return ranker_.learn(candidates, chosen);
  }
  steps_when_done_ = steps() + 1;
  const std::size_t place = waiting_.chosen.size();
  if (place == waiting_.tables.size()) waiting_.tables.emplace_back(candidates.shared().size());
  waiting_.tables[place].copy_from(candidates);
  waiting_.chosen.push_back(chosen);
  if (place + 1 < (learning_.is_pending() ? kMostQueuedExamples : kFewestQueuedExamples)) return;
  learning_.join();
  std::swap(waiting_, being_learned_);
  learning_.start([this] { learn(being_learned_); }, ranker_.lend());
}

void ExampleQueue::finish() {
  learning_.join();
  ranker_.take_back();
  learn(waiting_);
  steps_when_done_.reset();
}

void ExampleQueue::learn(Examples& examples) {
  for (std::size_t at = 0; at < examples.chosen.size(); ++at) ranker_.learn(examples.tables[at], examples.chosen[at]);
  examples.chosen.clear();
}

}  // namespace freshet
