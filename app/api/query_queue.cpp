#include "app/api/query_queue.h"

#include "app/api/waiting_line.h"

namespace freshet {

class QueryQueue::Lane {
 public:
  // After a turn, a thread rests for `rest_factor` times as long as that took.
  Lane(const Engine& engine, std::size_t threads, std::size_t most, int rest_factor, ReportFailure report_failure)
      : engine_(engine),
        rest_factor_(rest_factor),
        report_failure_(std::move(report_failure)),
        line_(most, "too many queries of this kind are waiting; try again") {
    line_.start(threads, [this] { take_turn(); });
  }

  WaitingLine<EngineQuery>& line() { return line_; }

 private:
  using Steady = std::chrono::steady_clock;
  // A Reader serves those that wait for an eighth of the time that it was waited for, up to this. Else a backlog would
  // let each thread have one query a round.
  static constexpr std::chrono::milliseconds kLongestTurn{2};

  void take_turn() {
    const Steady::time_point asked = Steady::now();
    Steady::time_point start = asked;
    std::optional<Reader> reader;
    while (const auto job = line_.take()) {
      job->reply.send(answer(job->work, reader, start));
      if (rest_factor_ > 0 || Steady::now() - start > std::min<Steady::duration>(kLongestTurn, (start - asked) / 8))
        break;
    }
    reader.reset();
    if (rest_factor_ > 0) line_.rest(rest_factor_ * (Steady::now() - start));
  }

  HttpResponse answer(const EngineQuery& query, std::optional<Reader>& reader, Steady::time_point& start) {
    try {
      if (!reader) {
        reader.emplace(engine_.reader());
        start = Steady::now();
      }
      return query.answer(*reader);
    } catch (const FatalError&) {
      report_failure_(std::current_exception());
      return http_error(503, "the service has failed and is stopping; its log has the cause");
    } catch (const std::exception&) {
      return response_to_exception();
    }
  }

  const Engine& engine_;
  const int rest_factor_;
  const ReportFailure report_failure_;
  WaitingLine<EngineQuery> line_;
};

QueryQueue::QueryQueue(const Engine& engine, std::size_t threads, const ReportFailure& report_failure)
    : cheap_(std::make_unique<Lane>(engine, threads, kMostCheap, 0, report_failure)),
      expensive_(std::make_unique<Lane>(engine, 1, kMostExpensive, 4, report_failure)) {}

QueryQueue::~QueryQueue() = default;

void QueryQueue::submit(EngineQuery query, HttpReply reply) {
  Lane& lane = query.cost == QueryCost::kCheap ? *cheap_ : *expensive_;
  lane.line().add({std::move(query), std::move(reply)});
}

std::size_t QueryQueue::waiting() const { return cheap_->line().weight() + expensive_->line().weight(); }

}  // namespace freshet
