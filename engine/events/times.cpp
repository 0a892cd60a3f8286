#include "engine/events/times.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <chrono>

#include "engine/base/text.h"
#include "engine/base/text_cursor.h"

namespace freshet {
namespace {

constexpr Time kEarliestTime = -25'567 * kDay, kLatestTime = 106'651 * kDay - 1;

constexpr std::array<std::string_view, 12> kMonthNames = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdayNames = {"monday", "tuesday",  "wednesday", "thursday",
                                                           "friday", "saturday", "sunday"};

// Consumes one of `names` or its abbreviation, and returns its number from 1. Returns 0 if the text starts with none.
template <std::size_t Size>
int take_calendar_name(TextCursor& cursor, const std::array<std::string_view, Size>& names) {
  TextCursor after = cursor;
  const std::string_view word = after.take_while(is_letter);
  for (std::size_t at = 0; word.size() >= 3 && at < Size; ++at) {
    if (!names[at].starts_with(lowercase(word))) continue;
    cursor = after;
    return static_cast<int>(at) + 1;
  }
  return 0;
}

// Returns -1 if there are too few or too many digits.
int small_number(std::string_view digits, std::size_t least, std::size_t most) {
  return digits.size() < least || digits.size() > most ? -1 : static_cast<int>(value_of_digits(digits));
}

Time part_of_unit(std::string_view decimals, Time unit) {
  Time part = 0;
  for (std::size_t at = 0; at < decimals.size() && unit > 1; ++at) part += (decimals[at] - '0') * (unit /= 10);
  return part;
}

std::optional<Time> midnight_of(int year, int month, int day) {
  if (year < kFirstYear || year > kLastYear || month < 1 || day < 1) return std::nullopt;
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDay;
}

int year_of(std::string_view digits) {
  const int year = small_number(digits, 2, 4);
  return digits.size() != 2 ? year : year + (year < 70 ? 2000 : 1900);
}

std::optional<Time> take_date(TextCursor& cursor, DateStyle style) {
  const auto gap = [&cursor] {
    return cursor.take_while(
        [](char each) { return each == '-' || each == '/' || each == '.' || each == ',' || each == ' '; });
  };
  if (is_letter(cursor.peek())) {
    if (take_calendar_name(cursor, kWeekdayNames) > 0) gap();
    if (const int month = take_calendar_name(cursor, kMonthNames)) {
      gap();
      const int day = small_number(cursor.digits(), 1, 2);
      gap();
      return midnight_of(year_of(cursor.digits()), month, day);
    }
  }
  const std::string_view first = cursor.digits();
  if (first.size() == 8) {
    const int date = small_number(first, 8, 8);
    return midnight_of(date / 10'000, date / 100 % 100, date % 100);
  }
  const std::string_view separator = gap();
  const int named_month = take_calendar_name(cursor, kMonthNames);
  const int middle = named_month > 0 ? named_month : small_number(cursor.digits(), 1, 2);
  if (gap() != separator && named_month == 0) return std::nullopt;
  const std::string_view last = cursor.digits();
  if (first.size() == 4) return midnight_of(year_of(first), middle, small_number(last, 1, 2));

  const int leading = small_number(first, 1, 2);
  if (named_month > 0 || style == DateStyle::kDayFirst) return midnight_of(year_of(last), middle, leading);
  if (style == DateStyle::kMonthFirst) return midnight_of(year_of(last), leading, middle);
  // Only day-first countries write dots.
  if (separator.starts_with('.')) return midnight_of(year_of(last), middle, leading);
  if (last.size() != 4 || (leading <= 12 && middle <= 12 && leading != middle)) return std::nullopt;
  return midnight_of(year_of(last), std::min(leading, middle), std::max(leading, middle));
}

std::optional<Time> take_clock_time(TextCursor& cursor) {
  const std::string_view first = cursor.digits();
  int hour = 0, minute = 0, second = 0;
  if (const int compact = small_number(first, 6, 6); compact >= 0) {
    hour = compact / 10'000, minute = compact / 100 % 100, second = compact % 100;
  } else {
    hour = small_number(first, 1, 2);
    const bool whole_hour = first.size() == 2 && cursor.peek() != '.' && cursor.peek() != ',';
    minute = cursor.take(':') ? small_number(cursor.digits(), 2, 2) : whole_hour ? 0 : -1;
    if (cursor.take(':')) second = small_number(cursor.digits(), 2, 2);
  }
  const Time fraction = cursor.take('.') || cursor.take(',') ? part_of_unit(cursor.digits(), kSecond) : 0;
  cursor.skip_spaces();
  cursor.take("\u202f");
  if (const bool afternoon = cursor.take("pm"); afternoon || cursor.take("am")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (afternoon ? 12 : 0);
  }
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
  return hour * kHour + minute * kMinute + second * kSecond + fraction;
}

// Consumes the offset from UTC, which must end the text.
std::optional<Time> take_zone(TextCursor& cursor) {
  cursor.skip_spaces();
  if (cursor.take('z') && cursor.done()) return 0;
  if (!cursor.take("utc")) cursor.take("gmt");
  if (cursor.done()) return 0;
  const bool west = cursor.take('-');
  if (!west && !cursor.take('+')) return std::nullopt;
  const std::string_view digits = cursor.digits();
  int hours = small_number(digits, 1, 4), minutes = 0;
  if (digits.size() > 2) {
    minutes = hours % 100, hours /= 100;
  } else if (cursor.take(':')) {
    minutes = small_number(cursor.digits(), 2, 2);
  }
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  // Go and Java add the zone's name, which says no more than the offset.
  const bool named = cursor.rest.starts_with('[')
                         ? cursor.rest.ends_with(']')
                         : cursor.take(' ') && cursor.take_while(is_letter).size() >= 3 && cursor.done();
  if (!named && !cursor.done()) return std::nullopt;
  return (hours * kHour + minutes * kMinute) * (west ? -1 : 1);
}

std::optional<Time> parse_calendar_time(std::string_view text, DateStyle style) {
  TextCursor cursor{text};
  const std::optional<Time> midnight = take_date(cursor, style);
  if (!midnight) return std::nullopt;
  cursor.take(',');
  cursor.skip_spaces();
  const std::optional<Time> clock = cursor.take('t') || is_digit(cursor.peek()) ? take_clock_time(cursor) : Time{0};
  const std::optional<Time> offset = take_zone(cursor);
  if (!clock || !offset) return std::nullopt;
  return *midnight + *clock - *offset;
}

std::optional<Time> epoch_time(std::string_view whole, std::string_view decimals) {
  if (whole.size() > 19) return std::nullopt;
  const std::uint64_t count = value_of_digits(whole);
  const Time unit = count < 100'000'000'000           ? kSecond
                    : count < 100'000'000'000'000     ? kMillisecond
                    : count < 100'000'000'000'000'000 ? 1000
                                                      : 1;
  Time time = 0;
  if (__builtin_mul_overflow(count, unit, &time) || time > kLatestTime) return std::nullopt;
  return time + part_of_unit(decimals, unit);
}

std::optional<Time> parse_exponent_time(std::string_view text) {
  double number = 0;
  if (is_rounded_by_spreadsheet(text) || std::from_chars(text.begin(), text.end(), number).ptr != text.end() ||
      !(number >= 1 && number < 1e19)) {
    return std::nullopt;
  }
  std::array<char, 48> digits{};
  TextCursor cursor{{digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr}};
  const std::string_view whole = cursor.digits();
  cursor.take('.');
  return epoch_time(whole, cursor.rest);
}

std::optional<Time> parse_any_time(std::string_view text, DateStyle style) {
  TextCursor cursor{text};
  const bool negative = cursor.take('-');
  const std::string_view whole = cursor.digits();
  const std::string_view decimals = cursor.take('.') || cursor.take(',') ? cursor.digits() : std::string_view();
  if (!whole.empty() && cursor.take('e')) return parse_exponent_time(text);
  if (whole.empty() || !cursor.done()) return parse_calendar_time(text, style);

  if (style == DateStyle::kCompact && !negative && (whole.size() == 8 || whole.size() == 14)) {
    return parse_calendar_time(fmt::format("{} {}", text.substr(0, 8), text.substr(8)), style);
  }
  if (style == DateStyle::kSpreadsheet && !negative && whole.size() == 5) {
    constexpr Time kDayOfEpoch = 25'569;
    const Time clock = (part_of_unit(decimals, kSecond) * 86'400 + kSecond / 2) / kSecond * kSecond;
    return (small_number(whole, 5, 5) - kDayOfEpoch) * kDay + clock;
  }
  if (style == DateStyle::kEpochDays && decimals.empty() && (whole.size() == 4 || whole.size() == 5))
    return small_number(whole, 4, 5) * (negative ? -kDay : kDay);
  const std::optional<Time> time = epoch_time(whole, decimals);
  return time && negative ? -*time : time;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, DateStyle style) {
  if (!text.empty() && (text.front() <= ' ' || text.back() <= ' ')) text = trimmed(text);
  const std::optional<Time> time = parse_any_time(text, style);
  return time && *time >= kEarliestTime && *time <= kLatestTime ? time : std::nullopt;
}

std::string format_time(Time time) {
  const Time remainder = time % kDay, clock = remainder < 0 ? remainder + kDay : remainder;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(time / kDay - (remainder < 0)))};
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", int{date.year()}, unsigned{date.month()},
                                 unsigned{date.day()}, clock / kHour, clock / kMinute % 60, clock / kSecond % 60);
  if (clock % kSecond != 0) {
    text += fmt::format(".{:09}", clock % kSecond);
    while (text.ends_with("000")) text.resize(text.size() - 3);
  }
  return text + 'Z';
}

}  // namespace freshet
