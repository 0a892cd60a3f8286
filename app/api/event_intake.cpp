#include "app/api/event_intake.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/api/job_queue.h"
#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/json_decoder.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "connectors/kafka/cluster.h"
#include "connectors/kafka/producer.h"

namespace freshet {
namespace {

// The memory for queued request bodies. The producer gets the same amount again.
constexpr std::size_t kIntakeBytes = 4 * kMiB;

HttpResponse rejection_response(const Rejection& rejection) {
  return {rejection.cause == RejectCause::kTooLarge ? 413 : 400,
          fmt::format(R"({{"error":{},"reason":"{}"}})", json_string(rejection.message), name_of(rejection.cause))};
}

}  // namespace

class EventIntake::Writer {
 public:
  struct Posted {
    std::string body;
    Time arrived = 0;
  };

  Writer(KafkaAccess access, const Settings& settings)
      : access_(std::move(access)),
        input_(settings.input),
        decoder_(input_.without_key_paths(), settings.engine.types, Content::kEvents) {
    queue_.start(1, [this] { take_turn(); });
  }

  JobQueue<Posted>& queue() { return queue_; }

 private:
  struct Checked {
    std::vector<Event> events;
    HttpReply reply;
  };

  void take_turn() {
    for (std::size_t events = 0, bytes = 0; events < 2 * kMaxEventsPerRecord && bytes < kMaxRecordBytes;) {
      const auto job = queue_.take();
      if (!job) break;
      const auto& [body, arrived] = job->work;
      Checked checked{.reply = job->reply};
      // An event without a time gets the request's arrival time, just as it would get a Kafka record's timestamp.
      if (const Verdict verdict = decoder_.decode(body, "", {arrived, arrived}, checked.events)) {
        job->reply.send(rejection_response(*verdict));
        continue;
      }
      events += checked.events.size();
      bytes += body.size();
      group_.push_back(std::move(checked));
    }
    try {
      write_group();
      for (const Checked& each : group_) each.reply.send({202, fmt::format(R"({{"events":{}}})", each.events.size())});
    } catch (const std::exception& error) {
      refuse_group(error.what());
    }
    group_.clear();
  }

  void write_group() {
    for (const Checked& checked : group_) {
      for (const Event& event : checked.events) producer().send(topic(), key_of(event), encode_event(event, input_));
    }
    while (producer_ && producer_->unacknowledged() > 0) {
      give_up_if_abandoned();
      producer_->poll(50);
    }
  }

  // Destroys the producer too. Otherwise it could deliver these events long after their clients were told to retry.
  void refuse_group(const std::string& cause) {
    for (const Checked& each : group_) each.reply.send(http_error(503, cause));
    producer_.reset();
    if (const Time now = wall_clock(); now >= next_warning_) {
      log_warning("posted events were refused: " + cause);
      next_warning_ = now + 30 * kSecond;
    }
  }

  const std::string& topic() const { return access_.settings.inputs.front(); }

  KafkaProducer& producer() {
    if (producer_) return *producer_;
    Cluster(access_, access_.settings.group, [this](const Awaited&) {
      give_up_if_abandoned(std::chrono::milliseconds(100));
    }).create(topic(), {});
    return producer_.emplace(access_, kIntakeBytes, [this] { give_up_if_abandoned(); });
  }

  void give_up_if_abandoned(std::chrono::milliseconds after = {}) {
    if (!queue_.rest(after)) throw FatalError("the service is stopping; try again");
    if (std::ranges::none_of(group_, [](const Checked& each) { return each.reply.awaited(); }))
      throw FatalError("Kafka did not take them within http.timeout");
  }

  const KafkaAccess access_;
  const InputSettings input_;
  JsonDecoder decoder_;
  std::optional<KafkaProducer> producer_;
  std::vector<Checked> group_;
  Time next_warning_ = 0;
  JobQueue<Posted> queue_{kIntakeBytes, "too many events are waiting for Kafka; try again"};
};

EventIntake::EventIntake(KafkaAccess access, const Settings& settings)
    : writer_(std::make_unique<Writer>(std::move(access), settings)) {}

EventIntake::~EventIntake() = default;

void EventIntake::submit(std::string body, HttpReply reply) {
  const std::size_t bytes = body.size();
  writer_->queue().add({{std::move(body), wall_clock()}, std::move(reply), bytes});
}

}  // namespace freshet
