#include <fmt/format.h>

#include <algorithm>

#include "app/cli/command.h"
#include "app/cli/time_range.h"
#include "app/messages/progress.h"
#include "connectors/common/clock.h"
#include "connectors/kafka/event_producer.h"
#include "connectors/kafka/patience.h"
#include "connectors/kafka/range_source.h"

namespace freshet {
namespace {

constexpr std::uint64_t kBadLettersToName = 20;

// Searches from the end, because the original record's headers come first and may have the same names.
std::optional<std::string> letter_header(const RecordHeaders& headers, std::string_view name) {
  const auto found =
      std::find_if(headers.rbegin(), headers.rend(), [name](const auto& each) { return each.first == name; });
  return found == headers.rend() ? std::nullopt : found->second;
}

// Sends the decoded events instead of the letters' bytes. Each event then keeps its original time, so resending twice
// only makes duplicates.
class Resender {
 public:
  Resender(const Settings& settings, const KafkaAccess& access)
      : settings_(settings), decoder_(settings.input, settings.engine.types), producer_(access, settings.input) {}

  void take(InputRecord record, const RecordHeaders& headers, const std::string& origin) {
    if (std::ranges::count(settings_.kafka.inputs, letter_header(headers, "freshet.topic").value_or("")) == 0) return;
    ++letters;
    if (letter_header(headers, "freshet.omitted") ||
        letter_header(headers, "freshet.cause") == name_of(RejectCause::kUnknownType)) {
      ++without_payload;
      return;
    }
    if (const auto timestamp = parse_time(letter_header(headers, "freshet.timestamp").value_or("")); timestamp > 0)
      record.timestamp = timestamp;
    std::vector<Event> events;
    Decoded decoded = decoder_.decode(record, now_, events);
    for (; decoded.outcome == Decoded::kTryLater; decoded = decoder_.decode(record, now_, events))
      registry_patience_({decoded.rejection.message});
    if (decoded.outcome == Decoded::kRejected && ++still_bad <= kBadLettersToName)
      log_warning(fmt::format("{}: {}", origin, decoded.rejection.message));
    for (const Event& event : events) producer_.send(event);
    sent += events.size();
  }

  void flush() { producer_.flush(); }

  std::uint64_t letters = 0, sent = 0, still_bad = 0, without_payload = 0;

 private:
  const Settings& settings_;
  RecordDecoder decoder_;
  EventProducer producer_;
  Time now_ = wall_clock();
  Patience registry_patience_ = give_up_after(kMinute);
};

ExitStatus resend_dead_letters(const Arguments& arguments) {
  const Settings& settings = arguments.settings;
  const KafkaAccess access{arguments.text("--brokers"), settings.kafka, settings.memory_shares().kafka_bytes / 2};
  KafkaAccess of_letters = access;
  of_letters.settings.inputs = {settings.kafka.dead_letters};
  RangeSource source(of_letters, time_range_from(arguments), {}, {}, 0);
  Resender resender(settings, access);
  while (source.read_raw(
      [&](const InputRecord& record, const std::string& origin) { resender.take(record, source.headers(), origin); })) {
  }
  resender.flush();
  log_info(fmt::format("read {}, and sent {} to {}", counted(resender.letters, "dead letter"),
                       counted(resender.sent, "event"), settings.kafka.inputs.front()));
  if (resender.still_bad > 0)
    log_warning(fmt::format("still bad, and not sent: {}", counted(resender.still_bad, "letter")));
  if (resender.without_payload > 0) {
    log_warning(fmt::format(
        "without a payload, as for an unknown type: {}. `freshet run --rewind TIME` reads those records again",
        counted(resender.without_payload, "letter")));
  }
  return resender.still_bad + resender.without_payload > 0 ? kRowsRejected : kDone;
}

const CommandRegistration kResendCommand({
    .name = "resend",
    .summary = "Send the dead letters that the settings can now read to the input topic",
    .example = "freshet resend --brokers localhost:9092 --config freshet.toml",
    .parameters = {{"--brokers", "HOST:PORT", "Kafka's brokers, separated by commas", Parameter::kRequired},
                   {"--from", "TIME", "Only the letters from this timestamp on"}},
    .run = resend_dead_letters,
});

}  // namespace
}  // namespace freshet
