#include "engine/events/currencies.h"

#include <algorithm>

#include "engine/base/text.h"

namespace freshet {
namespace {

struct CurrencySign {
  std::string_view sign, code;
  bool is_shared = false;
};

constexpr CurrencySign kCurrencySigns[] = {
    {"$", "USD", true}, {"¥", "JPY", true}, {"￥", "JPY", true}, {"kr", "SEK", true}, {"kr.", "DKK", true},
    {"€", "EUR"},       {"£", "GBP"},       {"US$", "USD"},      {"C$", "CAD"},       {"CA$", "CAD"},
    {"A$", "AUD"},      {"AU$", "AUD"},     {"NZ$", "NZD"},      {"HK$", "HKD"},      {"S$", "SGD"},
    {"MX$", "MXN"},     {"NT$", "TWD"},     {"R$", "BRL"},       {"CN¥", "CNY"},      {"元", "CNY"},
    {"円", "JPY"},      {"₹", "INR"},       {"₩", "KRW"},        {"₽", "RUB"},      {"₺", "TRY"},
    {"₪", "ILS"},       {"₴", "UAH"},       {"₫", "VND"},        {"฿", "THB"},        {"₱", "PHP"},
    {"₦", "NGN"},       {"zł", "PLN"},      {"Kč", "CZK"},       {"lei", "RON"}};

constexpr std::string_view kCurrencyCodes =
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF "
    "CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK "
    "HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL "
    "MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON "
    "RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX "
    "USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG";

std::optional<CurrencyName> currency_of_code(std::string_view code, std::string_view shared_sign = {}) {
  const std::optional<Currency> currency = Currency::parse(code);
  return currency ? std::optional(CurrencyName{*currency, shared_sign}) : std::nullopt;
}

std::optional<CurrencyName> currency_of_sign(std::string_view text) {
  for (const CurrencySign& each : kCurrencySigns) {
    if (each.sign == text) return currency_of_code(each.code, each.is_shared ? each.sign : "");
  }
  return std::nullopt;
}

}  // namespace

std::optional<CurrencyName> parse_currency(std::string_view text) {
  const std::optional<CurrencyName> by_sign = currency_of_sign(trimmed(text));
  return by_sign ? by_sign : currency_of_code(trimmed(text));
}

std::optional<CurrencyName> parse_currency_mark(std::string_view text) {
  const bool is_code = text.size() == 3 && kCurrencyCodes.find(text) != std::string_view::npos;
  return is_code ? currency_of_code(text) : currency_of_sign(text);
}

bool has_decimal_point(Currency currency) {
  constexpr std::string_view kCodes[] = {"USD", "GBP", "JPY", "CNY", "KRW", "INR", "AUD"};
  return std::ranges::count(kCodes, currency.name()) > 0;
}

}  // namespace freshet
