#pragma once

#include "engine/answers/outcomes.h"
#include "engine/cells/books/customer.h"

namespace freshet {

// Converts amounts into the report's currency. The books sum each currency separately, so a new rate needs no replay.
class Exchange {
 public:
  // `sales` must hold all the sales in the report, since they can decide its currency.
  Exchange(const ExchangeRates& rates, const Tallies& sales);

  // The currency is empty if the amounts name none.
  Currency report_currency() const { return own_; }
  // Returns nothing for a currency without a rate, which must be reported separately.
  std::optional<double> rate_of(Currency currency) const;
  Outcome outcome_of(Currency currency, const Tally& tally) const;
  Outcome outcome_of(const Tallies& tallies) const;

 private:
  const ExchangeRates& rates_;
  Currency own_;
};

}  // namespace freshet
