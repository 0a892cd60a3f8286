#pragma once

#include <gmock/gmock.h>

#include "app/settings/settings.h"
#include "connectors/files/event_file.h"
#include "connectors/formats/event_json.h"
#include "connectors/formats/record_decoder.h"

namespace freshet::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

inline constexpr Time kInputNow = 1'800'000'000 * kSecond;

// Such as "ann m7 view =450 @1700000000", with the rating in hundredths and the time in seconds.
inline std::string brief(const Event& event) {
  std::string text;
  for (const std::string& part : {event.user, event.item, std::string(type_name(event))})
    text += part.empty() ? "" : part + ' ';
  if (event.rating) text += '=' + std::to_string(*event.rating) + ' ';
  if (event.time) text += '@' + std::to_string(*event.time / kSecond) + ' ';
  return text.substr(0, text.size() - 1);
}

// Each event in brief and each rejection as "line 3 bad_time: why", in the file's order.
inline std::vector<std::string> read_log(const std::string& content, const SettingValues& values = {}) {
  const Settings settings = Settings::from(values);
  EventFile file({"log", content}, settings.input, settings.engine.types, Content::kEvents);
  std::vector<std::string> results;
  std::vector<Event> events;
  for (Row row; file.next(kInputNow, events, row); events.clear()) {
    for (const Event& event : events) results.push_back(brief(event));
    if (!row.rejection) continue;
    results.push_back("line " + std::to_string(row.line) + ' ' + std::string(name_of(row.rejection->cause)) + ": " +
                      row.rejection->message);
  }
  return results;
}

// The events in brief, separated by "; ", or "cause: why", or "later: why".
inline std::string decode_with(RecordDecoder& decoder, const InputRecord& record) {
  std::vector<Event> events;
  const Decoded decoded = decoder.decode(record, kInputNow, events);
  if (decoded.outcome != Decoded::kAccepted) {
    EXPECT_THAT(events, IsEmpty());
    return std::string(decoded.outcome == Decoded::kTryLater ? "later" : name_of(decoded.rejection.cause)) + ": " +
           decoded.rejection.message;
  }
  std::string text;
  for (const Event& event : events) text += (text.empty() ? "" : "; ") + brief(event);
  return text;
}

inline RecordDecoder decoder_for(const SettingValues& values) {
  const Settings settings = Settings::from(values);
  return {settings.input, settings.engine.types};
}

inline std::string decode_value(const std::string& value, const SettingValues& values = {},
                                std::optional<std::string_view> key = {}) {
  RecordDecoder decoder = decoder_for(values);
  return decode_with(decoder, {key, value});
}

}  // namespace freshet::testing
