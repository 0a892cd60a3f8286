#pragma once

#include <optional>
#include <string_view>

#include "engine/base/types.h"
#include "engine/events/currencies.h"

namespace freshet {

// Parses a finite number, which may have a decimal comma. Returns nullopt for 1,000, which could mean one or a
// thousand.
std::optional<double> parse_decimal(std::string_view text);

struct WrittenAmount {
  double number = 0;
  CurrencyName unit;  // Set if the text names a currency.
};

// Like parse_decimal, but also accepts a currency sign or code on either side, and thousands separators as in 1,234.50,
// 1.234,50 and 1 234,50. (2) and 2- are negative.
std::optional<WrittenAmount> parse_written_amount(std::string_view text);
std::optional<double> parse_amount_of_money(std::string_view text);
// Whether the amount looks like 2.400, which means 2400 where the decimal mark is a comma.
bool point_may_mark_thousands(std::string_view amount);
// Returns nullopt unless the text is a number within ±1000.
std::optional<Hundredths> parse_rating(std::string_view text);

// Returns true for true, yes or a number above 0, and false for false, no or any other number.
std::optional<bool> parse_truth(std::string_view text);

// Like parse_truth, but accepts numbers only from -1 to 1.
std::optional<bool> parse_flag_value(std::string_view text);

// Whether the text is what data frames and spreadsheets write for a missing number, such as NaN or #N/A.
bool is_missing_number(std::string_view text);

// Returns "42" for an id such as "42.0", and nullopt for any other text.
std::optional<std::string_view> whole_part(std::string_view id);

}  // namespace freshet
