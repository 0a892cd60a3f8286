#include "python/src/forks.h"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "engine/base/errors.h"

namespace freshet::python {
namespace {

std::atomic<bool> has_opened_a_state = false, has_lost_threads = false;

// Python has ended by now. This skips the destructors of libraries that were loaded before the fork.
void end_at_once(int status, void* /*unused*/) {
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace

void before_opening_a_state(bool writes) {
  if (writes && has_lost_threads) {
    throw FatalError(
        "this process was forked from one that had used Freshet, so it can only open a state with read_only=True. "
        R"(To do more, start it with multiprocessing.get_context("spawn"))");
  }
  has_opened_a_state = true;
}

void after_fork() {
  if (has_opened_a_state && !has_lost_threads.exchange(true)) on_exit(end_at_once, nullptr);
}

}  // namespace freshet::python
