#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

// An amount in ten-thousandths of a currency unit. Integers keep sums exact in any order.
using Money = std::int64_t;
inline constexpr Money kMoneyUnit = 10'000, kMostMoney = 1'000'000'000'000 * kMoneyUnit;

// A three-letter code such as EUR, or no currency. The struct is stored as raw bytes, and sorts alphabetically.
struct Currency {
  std::uint16_t letters = 0;  // Five bits per letter.

  // Accepts any letter case.
  static std::optional<Currency> parse(std::string_view code) {
    if (code.size() != 3) return std::nullopt;
    Currency currency;
    for (const char letter : code) {
      const int place = (letter | 0x20) - 'a' + 1;
      if (place < 1 || place > 26) return std::nullopt;
      currency.letters = static_cast<std::uint16_t>(currency.letters << 5 | place);
    }
    return currency;
  }
  std::string name() const {
    const auto letter = [this](int shift) { return static_cast<char>('A' - 1 + (letters >> shift & 31)); };
    return is_given() ? std::string{letter(10), letter(5), letter(0)} : "";
  }
  bool is_given() const { return letters != 0; }
  auto operator<=>(const Currency&) const = default;
};

// What one unit of each currency is worth in the report's currency.
using ExchangeRates = std::map<Currency, double>;

}  // namespace freshet
