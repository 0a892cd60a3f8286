#include "connectors/formats/timestamps.h"

#include <fmt/format.h>

#include <algorithm>

#include "connectors/formats/rejection.h"
#include "engine/base/errors.h"
#include "engine/base/text_cursor.h"
#include "engine/events/numbers.h"

namespace freshet {

std::optional<Time> day_spelled_by(std::string_view number) {
  if (number.size() == 10) number = whole_part(number).value_or(number);
  if (number.size() != 8 || !std::ranges::all_of(number, is_digit)) return std::nullopt;
  return parse_time(number, DateStyle::kCompact);
}

bool is_bare_date(std::string_view text, Time time) {
  return time % kDay == 0 && !text.empty() && text.find(':') == std::string_view::npos &&
         (!parse_decimal(text) || day_spelled_by(text) == time);
}

std::string explain_bad_time(std::string_view text, DateStyle style) {
  const bool day_first = parse_time(text, DateStyle::kDayFirst).has_value();
  const bool month_first = parse_time(text, DateStyle::kMonthFirst).has_value();
  const std::string subject = fmt::format("the time '{}'", excerpt(text));
  if (style == DateStyle::kAuto && (day_first || month_first)) {
    return subject + " is ambiguous; set input.dates=day_first or input.dates=month_first";
  }
  if (day_first || month_first) return subject + " does not have the order that input.dates gives";
  if (parse_time(text, DateStyle::kCompact))
    return subject + " is out of range; if it is a date, set input.dates=compact";
  if (is_rounded_by_spreadsheet(text)) return subject + " was rounded by a spreadsheet; export the column as text";
  return fmt::format("{} is not a date or an epoch number from {} to {}; write it like 2024-03-01T10:00:00+01:00",
                     subject, kFirstYear, kLastYear);
}

Time parse_time_flag(const std::string& flag, std::string_view text) {
  if (const std::optional<Time> time = parse_time(text); time && !day_spelled_by(text)) return *time;
  throw UsageError(
      fmt::format("{} cannot be '{}': expected a time such as 2024-03-01, 2024-03-01T10:00:00Z or 1709287200", flag,
                  excerpt(text)));
}

}  // namespace freshet
