#include "engine/base/workers.h"

#include <algorithm>
#include <utility>

#include "engine/base/check.h"

namespace freshet {
namespace {

// Spins for some tens of microseconds before a thread goes to sleep, since waking it takes longer than many loops do.
// It does not yield, which would give the core to another process for milliseconds.
void spin_wait(std::unique_lock<std::mutex>& lock, const auto& is_over) {
  lock.unlock();
  for (int turns = 2000; turns > 0 && !is_over(); --turns) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  lock.lock();
}

}  // namespace

Workers::Workers(std::size_t count) {
  if (count == 0) count = std::max(std::thread::hardware_concurrency(), 1U);
  shares_ = std::vector<Share>(count);
  for (std::size_t worker = 1; worker < count; ++worker) threads_.emplace_back([this, worker] { serve(worker); });
}

Workers::~Workers() {
  {
    std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::for_each(std::size_t size, std::size_t grain, std::size_t fewest_worth_a_thread, const Task& task) {
  if (size < fewest_worth_a_thread || threads_.empty()) {
    for (std::size_t index = 0; index < size; ++index) task(index, 0);
    return;
  }
  {
    std::lock_guard lock(mutex_);
    task_ = &task;
    grain_ = grain;
    const std::size_t each = (size + grain * count() - 1) / (grain * count()) * grain;
    for (std::size_t worker = 0; worker < count(); ++worker) {
      shares_[worker].next = worker * each;
      shares_[worker].end = std::min(size, (worker + 1) * each);
    }
    ++generation_;
  }
  started_.notify_all();
  take_tasks(0);
  std::unique_lock lock(mutex_);
  wait_as_owner(lock, [this] { return busy_ == 0; });
  task_ = nullptr;  // A worker that wakes late finds nothing to join, so nobody waits for it.
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Workers::count_working(int change) {
  const auto now = std::chrono::steady_clock::now();
  if (working_ > 1) time_in_parallel_ += now - working_since_;
  working_since_ = now;
  working_ += change;
}

std::chrono::nanoseconds Workers::time_in_parallel() {
  const std::lock_guard lock(mutex_);
  count_working(0);
  return time_in_parallel_;
}

void Workers::wait_as_owner(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_over) {
  if (is_over()) return;
  count_working(-1);
  spin_wait(lock, is_over);
  finished_.wait(lock, is_over);
  count_working(+1);
}

void Workers::serve(std::size_t worker) {
  std::unique_lock lock(mutex_);
  for (std::size_t served = 0;;) {
    started_.wait(lock, [&] { return stopping_ || !jobs_.empty() || (task_ != nullptr && generation_ != served); });
    if (stopping_) return;
    if (!jobs_.empty()) {
      count_working(+1);
      run(*jobs_.front(), *jobs_.front(), lock);
      count_working(-1);
      continue;
    }
    served = generation_;
    ++busy_;
    count_working(+1);
    lock.unlock();
    take_tasks(worker);
    lock.lock();
    count_working(-1);
    if (--busy_ == 0) finished_.notify_one();
    if (jobs_.empty()) spin_wait(lock, [&] { return generation_ != served; });
  }
}

void Workers::take_tasks(std::size_t worker) {
  try {
    for (std::size_t turn = 0; turn < shares_.size(); ++turn) {
      Share& share = shares_[(worker + turn) % shares_.size()];
      for (std::size_t first = 0; (first = share.next.fetch_add(grain_)) < share.end;) {
        for (std::size_t index = first; index < std::min(first + grain_, share.end); ++index) (*task_)(index, worker);
      }
    }
  } catch (...) {
    std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
  }
}

void Workers::run(Job& job, const Job& awaited, std::unique_lock<std::mutex>& lock) {
  std::erase(jobs_, &job);
  job.is_running_ = true;
  lock.unlock();
  bool has_more = true;
  try {
    while (has_more && awaited.is_pending_) has_more = job.slice_();
  } catch (...) {
    job.failure_ = std::current_exception();
    has_more = false;
  }
  lock.lock();
  job.is_running_ = false;
  job.is_pending_ = has_more;
  if (has_more) jobs_.push_back(&job);
  (has_more ? started_ : finished_).notify_one();
}

Workers::Job::~Job() {
  if (!is_started_) return;
  std::unique_lock lock(workers_.mutex_);
  std::erase(workers_.jobs_, this);
  workers_.finished_.wait(lock, [this] { return !is_running_; });
}

void Workers::Job::start(std::function<void()> work, bool is_worth_a_thread) {
  start_in_slices(
      [work = std::move(work)] {
        work();
        return false;
      },
      is_worth_a_thread);
}

void Workers::Job::start_in_slices(std::function<bool()> slice, bool is_worth_a_thread) {
  FRESHET_CHECK(!is_started_);
  if (!is_worth_a_thread || workers_.threads_.empty()) {
    for (bool has_more = true; has_more;) has_more = slice();
    return;
  }
  slice_ = std::move(slice);
  is_started_ = is_pending_ = true;
  {
    const std::lock_guard lock(workers_.mutex_);
    workers_.jobs_.push_back(this);
  }
  workers_.started_.notify_one();
}

void Workers::Job::join() {
  if (!std::exchange(is_started_, false)) return;
  std::unique_lock lock(workers_.mutex_);
  while (is_pending_ && !workers_.jobs_.empty())
    workers_.run(is_running_ ? *workers_.jobs_.front() : *this, *this, lock);
  workers_.wait_as_owner(lock, [this] { return !is_pending_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace freshet
