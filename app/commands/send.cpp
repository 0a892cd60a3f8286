#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "app/cli/command.h"
#include "app/messages/log_use.h"
#include "app/messages/progress.h"
#include "app/service/catalogue.h"
#include "connectors/common/clock.h"
#include "connectors/files/log_source.h"
#include "connectors/kafka/catalogue_sender.h"
#include "connectors/kafka/event_producer.h"
#include "connectors/sorting/sorted_log.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Throttles events to a rate per second, or to a multiple of the speed at which they happened. 0 means no limit.
class SendPace {
 public:
  SendPace(double rate, double speed) : rate_(rate), speed_(speed) {}

  void wait_for(const Event& event, EventProducer& producer) {
    if (count_ == 0) start_ = std::chrono::steady_clock::now();
    double seconds = rate_ > 0 ? static_cast<double>(count_) / rate_ : 0;
    if (speed_ > 0 && event.time) {
      if (first_time_ == kNever) first_time_ = *event.time;
      seconds = (static_cast<double>(*event.time) - static_cast<double>(first_time_)) / kSecond / speed_;
    }
    ++count_;
    // Send in ticks, and wait for each tick's acknowledgements before the next. HeldRecords explains why.
    constexpr double kTick = 0.01;
    if (seconds <= sendable_until_) return;
    producer.flush();
    std::this_thread::sleep_until(start_ + std::chrono::duration<double>(seconds));
    sendable_until_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() + kTick;
  }

 private:
  double rate_, speed_, sendable_until_ = 0;
  std::chrono::steady_clock::time_point start_;
  Time first_time_ = kNever;
  std::uint64_t count_ = 0;
};

ExitStatus send_log(const Arguments& arguments) {
  if (arguments.has("--rate") && arguments.has("--speed")) throw UsageError("give --rate or --speed, not both");
  SendPace pace(arguments.number("--rate", 0, 0.001, 1e9), arguments.number("--speed", 0, 0.001, 1e12));
  const Settings& settings = arguments.settings;
  const Time now = wall_clock();
  LogSource log({arguments.text("LOG")}, settings.input, settings.engine.types, now);
  EventProducer producer({arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes},
                         settings.input);

  ProgressLine progress;
  std::uint64_t sent = 0;
  std::optional<Time> newest;
  // A pipe may be live, so send each of its rows without waiting for the next.
  const bool is_pipe = log.bytes_total() == 0;
  const std::size_t rows_at_once = is_pipe ? 1 : 1000;
  std::optional<SortedLog> sorted;
  // With --rate the file simulates a live stream, so its late events stay late.
  if (!is_pipe && !arguments.has("--as-is") && !arguments.has("--rate")) {
    sorted.emplace(log, settings.memory_shares(/*with_kafka=*/true, /*with_sorting=*/true).sort_bytes, "",
                   [&](const Batch&) {
                     progress.show("Reading", log.bytes_read(), log.bytes_total());
                     return true;
                   });
  }
  Source& source = sorted ? static_cast<Source&>(*sorted) : log;
  std::uint64_t records = 0;
  Batch batch;
  for (source.read(batch, rows_at_once); batch.records > 0; source.read(batch, rows_at_once)) {
    records += batch.records;
    for (Event& event : batch.events) {
      fill_in_time(event, sent, newest);
      pace.wait_for(event, producer);
      producer.send(event);
      progress.show("Sending events", ++sent, 0);
    }
  }
  producer.flush();
  progress.clear();
  if (sent == 0) LogUse(settings).require_some(records, log.rejected(), "sent");
  log_info(fmt::format("sent {} to {} in {:.1f} s", counted(sent, "event"), settings.kafka.inputs.front(),
                       progress.seconds()));
  if (log.rejected() == 0) return kDone;
  log_warning(log.summary());
  return kRowsRejected;
}

ExitStatus send_catalogue(const Arguments& arguments) {
  const Settings& settings = arguments.settings;
  if (settings.kafka.items.empty()) throw UsageError("name the catalogue's topic with --set kafka.items=TOPIC");
  const ItemFile file = arguments.read_items();
  CatalogueSender sender({arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes});
  sender.send(file.events, items_left_out(sender.items_sent_before(), file.events, arguments.has("--allow-discard")));
  const auto sent = std::ranges::count_if(file.events, [](const Event& row) { return row.details != nullptr; });
  log_info(fmt::format("sent {} to {}", counted(static_cast<std::uint64_t>(sent), "item"), settings.kafka.items));
  return file.rejected > 0 ? kRowsRejected : kDone;
}

ExitStatus send_users(const Arguments& arguments) {
  const Settings& settings = arguments.settings;
  const UserFile file = arguments.read_users();
  EventProducer producer({arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes},
                         settings.input);
  for (const Event& event : file.events) producer.send(event);
  producer.flush();
  log_info(fmt::format("sent the attributes of {} to {}", counted(file.events.size(), "user"),
                       settings.kafka.inputs.front()));
  return file.rejected > 0 ? kRowsRejected : kDone;
}

ExitStatus send_files(const Arguments& arguments) {
  if (!arguments.has("LOG") && !arguments.has("--items") && !arguments.has("--users"))
    throw UsageError("name a LOG (- for stdin), or --items FILE, or --users FILE");
  const ExitStatus of_catalogue = arguments.has("--items") ? send_catalogue(arguments) : kDone;
  const ExitStatus of_log = arguments.has("LOG") ? send_log(arguments) : kDone;
  // Send the users last. Their events carry the current time, and would make the log's events look late.
  const ExitStatus of_users = arguments.has("--users") ? send_users(arguments) : kDone;
  return std::max({of_catalogue, of_log, of_users});
}

const CommandRegistration kSendCommand({
    .name = "send",
    .summary = "Send a log file to the input topic, in time order and keyed by alias or user",
    .example = "freshet send ratings.csv --brokers localhost:9092 --rate 2000",
    .parameters = {{"LOG", "", "The log; - for stdin"},
                   {"--brokers", "HOST:PORT", "Kafka's brokers, separated by commas", Parameter::kRequired},
                   {"--items", "FILE", "A catalogue to put on the topic kafka.items first"},
                   {"--users", "FILE", "Users' attributes to send as `user` events"},
                   {"--allow-discard", "", "Send a catalogue although it lacks over half of the items",
                    Parameter::kSwitch},
                   {"--rate", "N", "Send N events a second, in the order of the rows"},
                   {"--speed", "X", "Send at X times the speed at which the events happened"},
                   {"--as-is", "", "Keep the order of the rows, as for a pipe", Parameter::kSwitch}},
    .run = send_files,
});

}  // namespace
}  // namespace freshet
