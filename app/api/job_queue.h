#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "connectors/http/message.h"
#include "engine/base/errors.h"

namespace freshet {

// A bounded queue of HTTP requests, with the threads that serve them. Any thread may call it. Make it the last member
// of its owner, so that the threads stop before the members that they use are destroyed.
template <class Work>
class JobQueue {
 public:
  struct Job {
    Work work;
    HttpReply reply;
    std::size_t weight = 1;
  };

  JobQueue(std::size_t most_weight, std::string when_full) : most_(most_weight), when_full_(std::move(when_full)) {}

  // Waits for the running turns to finish, and answers the queued jobs with an error.
  ~JobQueue() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    for (const Job& job : jobs_) job.reply.send(http_error(503, "the service is stopping; try again"));
  }

  // Call this once. The threads call `turn` whenever a job is waiting. `turn` must not throw.
  void start(std::size_t threads, const std::function<void()>& turn) {
    while (threads_.size() < threads) {
      threads_.emplace_back([this, turn] {
        while (await_job()) turn();
      });
    }
  }

  // Throws HttpRefusal if there is no room.
  void add(Job job) {
    {
      const std::lock_guard lock(mutex_);
      drop_abandoned();
      if (weight_ + job.weight > most_) throw HttpRefusal(503, when_full_);
      weight_ += job.weight;
      jobs_.push_back(std::move(job));
    }
    changed_.notify_one();
  }

  // Removes and returns the oldest job whose client is still waiting.
  std::optional<Job> take() {
    const std::lock_guard lock(mutex_);
    drop_abandoned();
    return jobs_.empty() || closing_ ? std::nullopt : std::optional(pop());
  }

  // Sleeps for `span`, and returns false if the queue closes meanwhile. Use it only in a queue with one thread.
  bool rest(std::chrono::nanoseconds span) {
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, span, [this] { return closing_.load(); });
  }

  bool is_closing() const { return closing_; }

  std::size_t weight() const {
    const std::lock_guard lock(mutex_);
    return weight_;
  }

 private:
  bool await_job() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !jobs_.empty(); });
    return !closing_;
  }

  Job pop() {
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    weight_ -= job.weight;
    return job;
  }

  void drop_abandoned() {
    while (!jobs_.empty() && !jobs_.front().reply.awaited()) pop();
  }

  const std::size_t most_;
  const std::string when_full_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  std::size_t weight_ = 0;
  std::atomic<bool> closing_ = false;  // Written only under the mutex.
  std::vector<std::thread> threads_;
};

}  // namespace freshet
