#pragma once

#include <optional>
#include <string_view>

#include "engine/base/types.h"
#include "engine/events/currencies.h"

namespace freshet {

// A finite number, which may have a decimal comma. 1,000 could be one or a thousand, and gives nothing.
std::optional<double> parse_decimal(std::string_view text);

struct WrittenAmount {
  double number = 0;
  CurrencyName unit;  // If the text names one.
};

// The same, perhaps with a currency's sign or code on either side, or with thousands set off as in 1,234.50, 1.234,50
// and 1 234,50. (2) and 2- are negative.
std::optional<WrittenAmount> parse_written_amount(std::string_view text);
std::optional<double> parse_amount_of_money(std::string_view text);
// Whether the amount is such as 2.400, which is 2400 to those who write a decimal comma.
bool point_may_mark_thousands(std::string_view amount);
// Nothing unless the text is a number within ±1000.
std::optional<Hundredths> parse_rating(std::string_view text);

// True, yes, or a number above 0; false, no, or any other number.
std::optional<bool> parse_truth(std::string_view text);

// The same, but of numbers only those from -1 to 1.
std::optional<bool> parse_flag_value(std::string_view text);

// What data frames and spreadsheets write for a number that is missing.
bool is_missing_number(std::string_view text);

// The digits of an id such as 42.0; nothing for any other text.
std::optional<std::string_view> whole_part(std::string_view id);

}  // namespace freshet
