#include "app/api/query_queue.h"

#include <ctime>

#include "app/api/job_queue.h"
#include "engine/base/interruption.h"

namespace freshet {
namespace {

using Steady = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct LaneRules {
  ReadWriteLock::Stay stay;
  // Measured in CPU time, so that a busy machine does not demote cheap queries to wait behind costly ones.
  Steady::duration allowance;
  std::size_t most_waiting;
};
constexpr LaneRules kQuickLane{ReadWriteLock::Stay::kShort, 10ms, 1024};
constexpr LaneRules kLongLane{ReadWriteLock::Stay::kLong, 100ms, 64};
constexpr LaneRules kLongestLane{ReadWriteLock::Stay::kLong, Steady::duration::max(), 16};

// How long a query that cannot yield may keep the engine waiting. Its lane then pauses for a multiple of that time.
constexpr Steady::duration kLongestEngineWait = 100ms;
constexpr int kRestAfterHoldingUp = 4;

// A quick-lane thread keeps its Reader for further queries, for 1/kWaitPerTurn of the time that it waited for the lock
// and at most kLongestTurn. Otherwise each thread would answer only one query per round during a backlog.
constexpr int kWaitPerTurn = 8;
constexpr Steady::duration kLongestTurn = 2ms;

struct QueryOutgrewItsLane {};

Steady::duration thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Decides at each Interruption::poll whether a running query may continue. Most queries finish before their first poll.
class QueryWatch {
 public:
  explicit QueryWatch(const LaneRules& rules) : rules_(rules) {}

  void check(const HttpReply& reply, const ReadWriteLock::Share& share, bool may_yield) {
    const bool is_long = rules_.stay == ReadWriteLock::Stay::kLong;
    if (!reply.awaited() || (is_long && reply.has_hung_up()))
      throw HttpRefusal(503, "the query was stopped, since its client had closed the connection");
    const Steady::duration cpu_time = thread_cpu_time();
    if (!cpu_time_at_start_) cpu_time_at_start_ = cpu_time;
    if (cpu_time - *cpu_time_at_start_ > rules_.allowance) throw QueryOutgrewItsLane();
    if (!share.holds_up_writer()) return;
    if (may_yield) {
      holding_up_since_.reset();
      return share.yield();
    }
    if (!holding_up_since_) holding_up_since_ = Steady::now();
    if (is_long && held_up() > kLongestEngineWait) throw QueryOutgrewItsLane();
  }

  // How long the engine has been waiting for this query.
  Steady::duration held_up() const { return holding_up_since_ ? Steady::now() - *holding_up_since_ : 0ns; }

 private:
  const LaneRules& rules_;
  std::optional<Steady::duration> cpu_time_at_start_;
  std::optional<Steady::time_point> holding_up_since_;
};

}  // namespace

class QueryQueue::Lane {
 public:
  using Queue = JobQueue<EngineQuery>;

  Lane(const Engine& engine, LaneRules rules, std::size_t threads, Lane* next, ReportFailure report_failure)
      : engine_(engine),
        rules_(rules),
        next_(next),
        report_failure_(std::move(report_failure)),
        queue_(rules.most_waiting, "too many queries of this cost are waiting; try again") {
    queue_.start(threads,
                 [this] { rules_.stay == ReadWriteLock::Stay::kShort ? take_quick_turn() : take_long_turn(); });
  }

  Queue& queue() { return queue_; }

 private:
  struct Turn {
    std::optional<Reader> reader;
    Steady::time_point asked = Steady::now(), admitted = asked;
  };

  void take_quick_turn() {
    Turn turn;
    while (const std::optional<Queue::Job> job = queue_.take()) {
      run(*job, turn);
      if (Steady::now() - turn.admitted > std::min(kLongestTurn, (turn.admitted - turn.asked) / kWaitPerTurn)) return;
    }
  }

  void take_long_turn() {
    const std::optional<Queue::Job> job = queue_.take();
    if (!job) return;
    Turn turn;
    const Steady::duration held_up = run(*job, turn);
    turn.reader.reset();
    queue_.rest(kRestAfterHoldingUp * held_up);
  }

  // Runs the job, and returns how long it kept the engine waiting.
  Steady::duration run(const Queue::Job& job, Turn& turn) {
    QueryWatch watch(rules_);
    try {
      if (std::optional<HttpResponse> response = answer(job, turn, watch)) {
        job.reply.send(std::move(*response));
      } else if (next_ != nullptr) {
        next_->queue_.add(job);
      } else {
        throw HttpRefusal(
            503, "this query is so costly that it would hold up the stream. Ask for less, or use a simpler filter");
      }
    } catch (const FatalError&) {
      report_failure_(std::current_exception());
      job.reply.send(http_error(503, "the service has failed and is stopping; its log has the cause"));
    } catch (const std::exception&) {
      job.reply.send(response_to_exception());
    }
    return watch.held_up();
  }

  // Returns nullopt if the query is too costly for this lane.
  std::optional<HttpResponse> answer(const Queue::Job& job, Turn& turn, QueryWatch& watch) {
    if (!turn.reader) {
      turn.reader.emplace(engine_.reader(rules_.stay));
      turn.admitted = Steady::now();
    }
    const Reader& reader = *turn.reader;
    const auto check = [&](bool may_yield) {
      if (queue_.is_closing()) throw HttpRefusal(503, "the service is stopping; try again");
      watch.check(job.reply, reader.share(), may_yield);
    };
    const Interruption interruption(std::cref(check));
    try {
      return job.work(reader);
    } catch (const QueryOutgrewItsLane&) {
      return std::nullopt;
    }
  }

  const Engine& engine_;
  const LaneRules rules_;
  Lane* const next_;
  const ReportFailure report_failure_;
  Queue queue_;
};

QueryQueue::QueryQueue(const Engine& engine, std::size_t threads, const ReportFailure& report_failure)
    : longest_(std::make_unique<Lane>(engine, kLongestLane, 1, nullptr, report_failure)),
      long_(std::make_unique<Lane>(engine, kLongLane, 1, longest_.get(), report_failure)),
      quick_(std::make_unique<Lane>(engine, kQuickLane, threads, long_.get(), report_failure)) {}

QueryQueue::~QueryQueue() = default;

void QueryQueue::submit(EngineQuery query, HttpReply reply) {
  quick_->queue().add({std::move(query), std::move(reply)});
}

std::size_t QueryQueue::waiting() const {
  return quick_->queue().weight() + long_->queue().weight() + longest_->queue().weight();
}

}  // namespace freshet
