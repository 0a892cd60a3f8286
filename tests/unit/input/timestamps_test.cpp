#include "connectors/formats/timestamps.h"

#include <gmock/gmock.h>

#include <ctime>

#include "engine/base/errors.h"
#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr Time kSomeEvening = 1'700'000'000 * kSecond;  // 2023-11-14T22:13:20Z.

TEST(Timestamps, ManySpellingsGiveOneTime) {
  for (const char* text : {"1700000000",
                           "1700000000000",
                           "1700000000000000",
                           "1700000000000000000",
                           "1700000000.0",
                           "1.7e9",
                           "1.7E12",
                           " 1700000000 ",
                           "2023-11-14T22:13:20Z",
                           "2023-11-14t22:13:20z",
                           "2023-11-14 22:13:20",
                           "2023-11-14 22:13:20.000 UTC",
                           "2023-11-14 22:13:20+00",
                           "2023-11-15T03:43:20+05:30",
                           "2023-11-14T17:13:20-0500",
                           "2023-11-14 23:13:20 +0100 CET",
                           "2023-11-14T23:13:20+01:00[Europe/Paris]",
                           "20231114T221320Z",
                           "2023/11/14 22:13:20",
                           "14.11.2023 22:13:20",
                           "14/11/2023 22:13:20",
                           "11/14/2023, 10:13:20 PM",
                           "14 Nov 2023 22:13:20",
                           "14-NOV-23 22:13:20",
                           "November 14, 2023 22:13:20",
                           "Tue, 14 Nov 2023 22:13:20 GMT"}) {
    EXPECT_EQ(parse_time(text), kSomeEvening) << text;
  }
}

TEST(Timestamps, KeepsNanoseconds) {
  EXPECT_EQ(parse_time("2023-11-14T22:13:20.1234567891Z"), kSomeEvening + 123'456'789);
  EXPECT_EQ(parse_time("1700000000.123456789"), kSomeEvening + 123'456'789);
  EXPECT_EQ(parse_time("1700000000123.5"), kSomeEvening + 123'500'000);
}

TEST(Timestamps, TheSizeOfANumberGivesItsUnit) {
  EXPECT_EQ(parse_time("0"), 0);
  EXPECT_EQ(parse_time("-1"), -kSecond);
  EXPECT_EQ(parse_time("99999999999"), std::nullopt);
  EXPECT_EQ(parse_time("100000000000"), 100'000'000 * kSecond);
  EXPECT_EQ(parse_time("100000000000000"), 100'000'000 * kSecond);
  EXPECT_EQ(parse_time("100000000000000000"), 100'000'000 * kSecond);
}

TEST(Timestamps, RefusesWhatIsNoTime) {
  for (const char* text : {"",
                           "-",
                           "soon",
                           "2023-02-29",
                           "2023-13-01",
                           "2023-11-14T25:00:00",
                           "2023-11-14T10.5",
                           "2023-11-14 10:00 EST",
                           "2023-11-14T10:00+25:00",
                           "2023-11-14x",
                           "0001-01-01",
                           "9999-12-31",
                           "9223372036854775807",
                           "99999999999999999999999",
                           "1e400",
                           "1.70001E+12",
                           "10:00:00",
                           "13:00 PM",
                           "1/2/24",
                           "2023-11"}) {
    EXPECT_EQ(parse_time(text), std::nullopt) << text;
  }
  EXPECT_THROW(parse_time_flag("--from", "soon"), UsageError);
}

TEST(Timestamps, AnAmbiguousDateNeedsAStyle) {
  EXPECT_EQ(parse_time("01/02/2024"), std::nullopt);
  EXPECT_THAT(explain_bad_time("01/02/2024", DateStyle::kAuto), ::testing::HasSubstr("input.dates=day_first"));
  EXPECT_EQ(parse_time("01/02/2024", DateStyle::kDayFirst), parse_time("2024-02-01"));
  EXPECT_EQ(parse_time("1/2/24", DateStyle::kMonthFirst), parse_time("2024-01-02"));
  EXPECT_EQ(parse_time("31/01/2024", DateStyle::kMonthFirst), std::nullopt);
  EXPECT_EQ(parse_time("20231114221320", DateStyle::kCompact), kSomeEvening);
  EXPECT_EQ(parse_time("20231114", DateStyle::kCompact), parse_time("2023-11-14"));
  EXPECT_EQ(parse_time("45244.92592593", DateStyle::kSpreadsheet), kSomeEvening);
}

TEST(Timestamps, FormatAgreesWithTheCLibraryAndReadsBack) {
  Random random{1};
  for (int round = 0; round < 2000; ++round) {
    const std::time_t seconds = static_cast<std::time_t>(random.next() % 11'000'000'000) - 2'000'000'000;
    std::tm parts{};
    std::array<char, 32> expected{};
    std::strftime(expected.data(), expected.size(), "%FT%TZ", gmtime_r(&seconds, &parts));
    ASSERT_EQ(format_time(seconds * kSecond), expected.data());
    const Time time = seconds * kSecond + random.below(kSecond);
    ASSERT_EQ(parse_time(format_time(time)), time);
  }
}

}  // namespace
}  // namespace freshet
