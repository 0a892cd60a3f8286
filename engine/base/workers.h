#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace freshet {

// Parallel loops and background jobs. Only the owner thread, the one thread that changes the engine, may start them.
// Results must not depend on which worker runs a task. The class uses std::thread because ThreadSanitizer cannot see
// oneTBB's synchronisation.
class Workers {
 public:
  using Task = std::function<void(std::size_t index, std::size_t worker)>;

  // The count includes the caller; 0 means one for each core.
  explicit Workers(std::size_t count);
  ~Workers();

  std::size_t count() const { return threads_.size() + 1; }
  // For how long, so far, two or more threads have had work at once. It is for metrics, and no result depends on it.
  std::chrono::nanoseconds time_in_parallel();

  // Runs task(0) to task(size - 1), and rethrows a task's exception. The tasks are handed out in chunks of `grain`, and
  // one worker runs each chunk in order. If there are fewer than `fewest_worth_a_thread` tasks, the caller runs them
  // all, as worker 0. A task must not call `for_each` itself.
  void for_each(std::size_t size, std::size_t grain, std::size_t fewest_worth_a_thread, const Task& task);
  // Use this for tasks so long that two chunks are already worth a second thread.
  void for_each(std::size_t size, std::size_t grain, const Task& task) { for_each(size, grain, grain + 1, task); }

  // Work that runs in the background from `start` until `join`. The work must not use the workers itself.
  class Job {
   public:
    explicit Job(Workers& workers) : workers_(workers) {}
    Job(const Job&) = delete;
    // Waits for the work if it has begun, and otherwise cancels it.
    ~Job();

    // Work that is not worth waking a thread for is done at once.
    void start(std::function<void()> work, bool is_worth_a_thread);
    // Like `start`, for long work. `slice` does a little of it, and returns whether more is left. Between two slices
    // the work may move to another thread.
    void start_in_slices(std::function<bool()> slice, bool is_worth_a_thread);
    // Waits for the work and rethrows its exception. Meanwhile it runs the jobs that wait for a thread. It does nothing
    // if the job was not started.
    void join();
    // Whether the job waits for a thread or is running.
    bool is_pending() const { return is_pending_; }

   private:
    friend class Workers;

    Workers& workers_;
    std::function<bool()> slice_;
    std::exception_ptr failure_;
    bool is_started_ = false;  // Only the owner thread uses it.
    bool is_running_ = false;
    std::atomic<bool> is_pending_ = false;
  };

 private:
  // One worker's range of tasks. A worker finishes its own range before it steals from others, so that two loops over
  // the same data find that data in the same core's cache.
  struct alignas(64) Share {
    std::atomic<std::size_t> next = 0;
    std::size_t end = 0;
  };

  void serve(std::size_t worker);
  void take_tasks(std::size_t worker);
  // Runs the job until `awaited` is done. If that is another job, the rest of this one goes back into the queue.
  void run(Job& job, const Job& awaited, std::unique_lock<std::mutex>& lock);
  // These need the mutex.
  void count_working(int change);
  void wait_as_owner(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_over);

  std::mutex mutex_;
  std::condition_variable started_, finished_;
  const Task* task_ = nullptr;
  std::size_t grain_ = 1;
  std::atomic<std::size_t> busy_ = 0, generation_ = 0;  // These change only under the mutex.
  std::vector<Share> shares_;
  std::deque<Job*> jobs_;  // The jobs that no thread has begun yet.
  std::exception_ptr failure_;
  bool stopping_ = false;
  int working_ = 1;  // The threads that have work. The owner has, unless it waits for a worker.
  std::chrono::steady_clock::time_point working_since_;
  std::chrono::nanoseconds time_in_parallel_{0};
  std::vector<std::thread> threads_;
};

}  // namespace freshet
