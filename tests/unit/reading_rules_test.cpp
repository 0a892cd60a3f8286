#include "app/service/reading_rules.h"

#include <gtest/gtest.h>

#include "tests/support/test_engine.h"
#include "tests/unit/input/input_support.h"

namespace freshet::testing {
namespace {

TEST(ReadingRules, AClustersVerdictOnATimeDoesNotDependOnWhenItReads) {
  constexpr Time kWritten = 1'700'000'000 * kSecond;
  RecordDecoder decoder({}, {});
  const auto accepts = [&](Time time, std::optional<Time> timestamp, Time now) {
    const std::string json = R"({"user":"ann","item":"a","time":)" + std::to_string(time / kSecond) + "}";
    std::vector<Event> events;
    return decode_in_cluster(decoder, {{}, json, timestamp}, now, events).outcome == Decoded::kAccepted;
  };
  for (const Time now : {kWritten, kWritten + 30 * kDay}) {
    EXPECT_TRUE(accepts(kWritten - 900 * kDay, kWritten, now));
    EXPECT_TRUE(accepts(kWritten + kHour, kWritten, now));
    EXPECT_FALSE(accepts(kWritten + 2 * kHour, kWritten, now));
  }
  // The reader's clock stands in for a timestamp that is missing, in seconds, or ahead.
  for (const std::optional<Time> timestamp : {std::optional<Time>(), {0}, {kWritten / 1000}, {kWritten + kDay}}) {
    EXPECT_TRUE(accepts(kWritten, timestamp, kWritten));
    EXPECT_FALSE(accepts(kWritten + 2 * kHour, timestamp, kWritten));
  }
}

TEST(ReadingRules, ARecordArrivesAtItsTimestampIfThatIsRealAndPast) {
  constexpr Time kNow = 1'700'000'000 * kSecond;
  RecordDecoder decoder({}, {});
  const auto arrival = [&](std::optional<Time> timestamp) {
    std::vector<Event> events;
    decoder.decode({{}, R"({"user":"ann","item":"a","time":5})", timestamp}, kNow, events);
    return events.at(0).arrived;
  };
  EXPECT_EQ(arrival(kNow - kDay), kNow - kDay);
  for (const std::optional<Time> timestamp : {std::optional<Time>(), {0}, {kNow / 1000}, {kNow + kMinute}})
    EXPECT_EQ(arrival(timestamp), kNow);
}

TEST(ReadingRules, ARatingOutsideTheScaleThatWasSetIsRejected) {
  const SettingValues scale = {{"ratings.scale", "1,5"}};
  EXPECT_THAT(read_log("user,item,rating\nu,a,1\nu,b,5\nu,c,5.01\nu,d,0\n", scale),
              ElementsAre("u a =100", "u b =500",
                          "line 4 bad_rating: the rating 5.01 is outside ratings.scale, which runs from 1 to 5",
                          StartsWith("line 5 bad_rating")));
  for (const char* json : {R"({"user":"u","item":"a","type":"view","rating":176})",
                           R"({"freshet":1,"user":"u","item":"a","rating":176})"}) {
    EXPECT_THAT(decode_value(json, scale), StartsWith("bad_rating"));
    EXPECT_THAT(decode_value(json), HasSubstr("=17600"));
  }
}

TEST(ReadingRules, OnlySettingsThatDecideWhatIsKeptMakeADivergence) {
  const auto divergence_after = [](const SettingValues& changes) {
    MemoryStore store;
    Workers workers(1);
    LastLists output;
    Engine engine({}, store, workers);
    note_reading_rules(Settings(), engine);
    engine.apply({events_from("ann a view 1; ann b view 2"), 2}, output);
    note_reading_rules(Settings::from(changes), engine);
    return last_divergence(engine.metadata());
  };
  for (const auto& [name, text] : SettingValues{{"window", "90d"},
                                                {"weights.hover", "1"},
                                                {"weights.view", "0"},
                                                {"input.filter", "bot!=true"},
                                                {"ratings.scale", "1,5"}}) {
    EXPECT_EQ(divergence_after({{name, text}}), "2") << name;
  }
  EXPECT_EQ(divergence_after({{"weights.view", "2"}, {"neighbors.k", "5"}, {"input.registry.user", "ann"}}), "");
}

}  // namespace
}  // namespace freshet::testing
