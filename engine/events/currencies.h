#pragma once

#include <optional>
#include <string_view>

#include "engine/events/money.h"

namespace freshet {

// A currency as a text names it.
struct CurrencyName {
  Currency currency;
  // The sign, if several currencies share it, as with $. The currency is then the most traded of them.
  std::string_view shared_sign;
};

// Of a field of its own: any three letters, or a sign.
std::optional<CurrencyName> parse_currency(std::string_view text);
// Of the text beside a number: a sign, or a code of ISO 4217 in capitals, so that 12 PCS and 2 cup are no money.
std::optional<CurrencyName> parse_currency_mark(std::string_view text);

// Whether those who write this currency set thousands off with a comma.
bool has_decimal_point(Currency currency);

}  // namespace freshet
