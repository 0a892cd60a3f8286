#include "app/api/query_queue.h"

#include <utility>

// Asio needs <utility> before it.
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <deque>
#include <mutex>
#include <optional>

#include "engine/base/errors.h"

namespace freshet {

class QueryQueue::Lane : public std::enable_shared_from_this<Lane> {
 public:
  // After each query, the lane rests for `rest_factor` times as long as that took.
  Lane(boost::asio::io_context& io, std::size_t most, int rest_factor)
      : io_(io), rest_(io), most_(most), rest_factor_(rest_factor) {}

  void submit(std::function<HttpResponse()> query, HttpReply reply) {
    const std::lock_guard lock(mutex_);
    while (!jobs_.empty() && !jobs_.front().reply.awaited()) jobs_.pop_front();
    if (jobs_.size() >= most_) throw HttpRefusal(503, "too many queries of this kind are waiting; try again");
    jobs_.push_back({std::move(query), std::move(reply)});
    if (!std::exchange(scheduled_, true)) boost::asio::post(io_, Turn{weak_from_this()});
  }

  std::size_t waiting() const {
    const std::lock_guard lock(mutex_);
    return jobs_.size();
  }

 private:
  struct Job {
    std::function<HttpResponse()> query;
    HttpReply reply;
  };
  struct Turn {
    std::weak_ptr<Lane> lane;
    void operator()(boost::system::error_code = {}) const {
      if (const auto living = lane.lock()) living->run_next();
    }
  };

  std::optional<Job> take() {
    const std::lock_guard lock(mutex_);
    scheduled_ = !jobs_.empty();
    if (!scheduled_) return std::nullopt;
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  // An exception other than a refusal is the engine's, and ends the service.
  void run_next() {
    const std::optional<Job> job = take();
    if (!job) return;
    const auto start = std::chrono::steady_clock::now();
    try {
      if (job->reply.awaited()) job->reply.send(job->query());
    } catch (const HttpRefusal& refusal) {
      job->reply.send(http_error(refusal.status, refusal.what()));
    } catch (const RequestError& error) {
      job->reply.send(http_error(400, error.what()));
    }
    if (rest_factor_ == 0) return boost::asio::post(io_, Turn{weak_from_this()});
    rest_.expires_after(rest_factor_ * (std::chrono::steady_clock::now() - start));
    rest_.async_wait(Turn{weak_from_this()});
  }

  boost::asio::io_context& io_;
  boost::asio::steady_timer rest_;
  const std::size_t most_;
  const int rest_factor_;
  mutable std::mutex mutex_;
  std::deque<Job> jobs_;
  bool scheduled_ = false;
};

QueryQueue::QueryQueue(boost::asio::io_context& io)
    : cheap_(std::make_shared<Lane>(io, kMostCheap, 0)), expensive_(std::make_shared<Lane>(io, kMostExpensive, 4)) {}

QueryQueue::~QueryQueue() = default;

void QueryQueue::submit(QueryCost cost, std::function<HttpResponse()> query, HttpReply reply) {
  (cost == QueryCost::kCheap ? cheap_ : expensive_)->submit(std::move(query), std::move(reply));
}

std::size_t QueryQueue::waiting() const { return cheap_->waiting() + expensive_->waiting(); }

}  // namespace freshet
