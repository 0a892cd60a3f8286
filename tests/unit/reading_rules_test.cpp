#include "app/service/reading_rules.h"

#include <gtest/gtest.h>

#include "tests/support/test_engine.h"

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

TEST(ReadingRules, OnlySettingsThatDecideWhatIsKeptMakeADeparture) {
  const auto departure_after = [](const SettingValues& changes) {
    MemoryStore store;
    Workers workers(1);
    LastLists output;
    Engine engine({}, store, workers);
    note_reading_rules(Settings(), engine);
    engine.apply({events_from("ann a view 1; ann b view 2"), 2}, output);
    note_reading_rules(Settings::from(changes), engine);
    return last_departure_from_rules(engine.bookmarks());
  };
  for (const auto& [name, text] :
       SettingValues{{"window", "90d"}, {"weights.hover", "1"}, {"weights.view", "0"}, {"input.filter", "bot!=true"}}) {
    EXPECT_EQ(departure_after({{name, text}}), "2") << name;
  }
  EXPECT_EQ(departure_after({{"weights.view", "2"}, {"neighbors.k", "5"}, {"input.registry.user", "ann"}}), "");
}

}  // namespace
}  // namespace freshet::testing
