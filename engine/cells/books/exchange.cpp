#include "engine/cells/books/exchange.h"

#include <cmath>

namespace freshet {

Exchange::Exchange(const ExchangeRates& rates, const Tallies& sales) : rates_(rates) {
  for (const auto& [currency, rate] : rates) {
    if (rate != 1) continue;
    own_ = currency;
    return;
  }
  std::int64_t most = INT64_MIN;
  for (const auto& [currency, tally] : sales) {
    if (rates.contains(currency) || (!currency.is_given() && tally.revenue == 0)) continue;
    // Amounts without a currency may be in any currency, so the report cannot adopt one of the named ones.
    if (!currency.is_given()) return;
    if (tally.purchases > most) own_ = currency;
    most = std::max(most, tally.purchases);
  }
}

std::optional<double> Exchange::rate_of(Currency currency) const {
  if (const auto found = rates_.find(currency); found != rates_.end()) return found->second;
  return currency == own_ || !currency.is_given() ? std::optional(1.0) : std::nullopt;
}

Outcome Exchange::outcome_of(Currency currency, const Tally& tally) const {
  Outcome outcome{0, tally.impressions, tally.clicks, tally.purchases, tally.users};
  if (const std::optional<double> rate = rate_of(currency)) {
    outcome.revenue =
        *rate == 1 ? tally.revenue : static_cast<__int128>(std::round(static_cast<long double>(tally.revenue) * *rate));
  } else if (tally.revenue != 0) {
    outcome.revenue_apart[currency] = tally.revenue;
  }
  return outcome;
}

Outcome Exchange::outcome_of(const Tallies& tallies) const {
  Outcome outcome;
  for (const auto& [currency, tally] : tallies) outcome += outcome_of(currency, tally);
  return outcome;
}

}  // namespace freshet
