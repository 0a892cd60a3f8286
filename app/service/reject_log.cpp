#include "app/service/reject_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "connectors/common/log.h"

namespace freshet {
namespace {

constexpr std::size_t kRecentRejects = 20;
constexpr std::size_t kUnknownTypesAMinute = 100;
constexpr std::uint64_t kRecordsForAVerdict = 20;

}  // namespace

void RejectLog::reject(const TopicRecord& record, const TopicReader& reader, const Rejection& rejection, Time now) {
  const auto cause = static_cast<std::size_t>(rejection.cause);
  ++counts_.total;
  ++window_.rejects[cause];
  examples_[cause] = rejection.message;
  if (++counts_.by_cause[cause] == 1) {
    log_warning(fmt::format("rejected {}: {} (further {} rejects are not logged)", origin_of(record), rejection.message,
                            name_of(rejection.cause)));
  }

  // An unknown type gets one dead letter a minute, without the payload. Otherwise a whole clickstream might be copied.
  const bool whole = rejection.cause != RejectCause::kUnknownType;
  if (!whole && !type_is_due(rejection.type, now)) return;
  if (counts_.recent.size() == kRecentRejects) counts_.recent.pop_front();
  counts_.recent.push_back({now, origin_of(record), rejection});

  DeadLetter letter;
  if (whole) letter = {record.content, reader.headers()};
  letter.headers.insert(letter.headers.end(),
                        {{"freshet.cause", std::string(name_of(rejection.cause))},
                         {"freshet.reason", rejection.message},
                         {"freshet.topic", record.partition->topic},
                         {"freshet.partition", std::to_string(record.partition->number)},
                         {"freshet.offset", std::to_string(record.offset)},
                         {"freshet.timestamp", std::to_string(record.content.timestamp.value_or(0) / kMillisecond)}});
  broker_.dead_letter(letter);
}

bool RejectLog::type_is_due(const std::string& type, Time now) {
  std::erase_if(last_dead_letter_of_type_, [now](const auto& letter) { return now - letter.second >= kMinute; });
  return last_dead_letter_of_type_.size() < kUnknownTypesAMinute && last_dead_letter_of_type_.emplace(type, now).second;
}

void RejectLog::review(std::uint64_t records, Time now) {
  window_.records += records;
  if (window_.records < kRecordsForAVerdict || now - last_verdict_ < 5 * kSecond) return;
  last_verdict_ = now;
  const Window window = std::exchange(window_, {});
  const std::uint64_t rejects = std::reduce(window.rejects.begin(), window.rejects.end());
  counts_.alarm.clear();
  if (rejects * 10 < window.records * 9) return;
  const std::size_t commonest = std::ranges::max_element(window.rejects) - window.rejects.begin();
  counts_.alarm = fmt::format(
      "{} of the last {} records were rejected, most as {}: {}. `freshet inspect --brokers` shows how they are read",
      rejects, window.records, kRejectCauseNames[commonest], examples_[commonest]);
  if (now - last_alarm_ < kMinute) return;
  last_alarm_ = now;
  log_error(counts_.alarm);
}

}  // namespace freshet
