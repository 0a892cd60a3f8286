#pragma once

#include <optional>
#include <string_view>

#include "engine/events/money.h"

namespace freshet {

// A currency parsed from a code or a sign.
struct CurrencyName {
  Currency currency;
  // Set if the text was a sign that several currencies share, such as $. `currency` is then the most traded of them.
  std::string_view shared_sign;
};

// Parses a field that holds only a currency: any three letters, or a sign.
std::optional<CurrencyName> parse_currency(std::string_view text);
// Parses the text next to a number: a sign, or an ISO 4217 code in capitals. This is stricter than parse_currency, so
// that "12 PCS" and "2 cup" are not read as money.
std::optional<CurrencyName> parse_currency_mark(std::string_view text);

// Whether amounts in this currency are usually written with a decimal point, and a comma as the thousands separator.
bool has_decimal_point(Currency currency);

}  // namespace freshet
